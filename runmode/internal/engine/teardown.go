package engine

import (
	"context"
	"slices"

	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// teardown undoes as much of a start as happened. The supervisors have returned, and their processes still run.
func teardown(ctx context.Context, all members, connected []*cluster.Cluster) error {
	_ = each(all.operators(), func(m *member) error {
		m.operator.Finalize(ctx)
		return nil
	})
	// Before the operators stop, or the cluster would call a process that has gone.
	_ = each(connected, func(c *cluster.Cluster) error {
		c.RemoveWebhooks(ctx)
		return nil
	})
	_ = all.inOrder(all.users, func(m *member) error {
		if m.supervised {
			m.Close()
		}
		if m.operator != nil {
			m.operator.Close()
		}
		return nil
	})
	return each(connected, func(c *cluster.Cluster) error { return c.Leave(ctx) })
}

// users returns the members that must stop before m: those that wait for it, and the operators that refer to it.
// References may form a cycle with waits, so they count only for a member that waits for nothing.
func (all members) users(m *member) members {
	return all.where(func(other *member) bool {
		refers := other.operator != nil && len(m.wiring.Waits) == 0 && slices.Contains(other.wiring.References, m.name())
		return refers || waitsFor(other.wiring, m.name())
	})
}
