package managed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/environments"
)

// Kept implements environments.Keeper, with the driver that open returns for the cluster's name.
func (s *Settings) Kept(ctx context.Context, req environments.Request, open func(name string) (Driver, error)) (*environments.KeptCluster, error) {
	c, err := s.open(req, open)
	var nodes []Node
	if err == nil {
		nodes, err = c.keptNodes(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", describe(s.Tool, s.clusterName(req)), err)
	}
	if len(nodes) == 0 {
		return nil, nil
	}
	stopped := slices.ContainsFunc(nodes, func(n Node) bool { return !n.Running })
	return &environments.KeptCluster{
		Description: c.String(), Running: !stopped, Broken: stopped,
		Delete: func(ctx context.Context) error { return c.deleteKept(ctx, madeWith(nodes[0])) },
	}, nil
}

// keptNodes returns none for a cluster that somebody else made, or that a run is to remove.
func (c *cluster) keptNodes(ctx context.Context) ([]Node, error) {
	nodes, err := c.driver.Inspect(ctx)
	if err != nil || c.claim.covers(nodes) || slices.ContainsFunc(nodes, func(n Node) bool { return madeWith(n) == "" }) {
		return nil, err
	}
	return nodes, nil
}

// madeWith returns the mark of the claim under which a node was created, which stays on it when the cluster is kept.
func madeWith(n Node) string {
	for _, mark := range n.Marks {
		if strings.HasPrefix(mark, markPrefix) {
			return mark
		}
	}
	return ""
}

// deleteKept looks again, since the cluster may have been replaced while the user was being asked.
func (c *cluster) deleteKept(ctx context.Context, mark string) error {
	unlock, err := c.claim.lockChanges(ctx, c.report)
	if err != nil {
		return err
	}
	defer unlock()
	nodes, err := c.driver.Inspect(ctx)
	switch {
	case err != nil || len(nodes) == 0:
		return err
	case madeWith(nodes[0]) != mark:
		return fmt.Errorf("%s was left alone, as another cluster has taken its name", c)
	}
	return c.driver.Remove(c.claim)
}
