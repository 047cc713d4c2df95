package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
)

const (
	maxScanned = 2000 // of one kind
	maxNodes   = 500
)

// Node is an owned object, and what it owns in turn.
type Node struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Deleting  bool   `json:"deleting"`
	Children  []Node `json:"children"`
	uid       types.UID
}

// Tree is what an object owns. Note says what it may lack.
type Tree struct {
	Children []Node `json:"children"`
	Note     string `json:"note,omitempty"`
}

// Owned follows owner references through every kind, since nothing indexes them.
func (c *Cluster) Owned(ctx context.Context, root metav1.Object) (Tree, error) {
	lists, err := c.discovery.ServerPreferredResources()
	if len(lists) == 0 && err != nil {
		return Tree{}, fmt.Errorf("listing the cluster's kinds: %w", err)
	}
	var (
		mu      sync.Mutex
		owned   = map[types.UID][]Node{}
		partial []string
		group   errgroup.Group
	)
	group.SetLimit(6)
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists) {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, kind := range list.APIResources {
			if kind.Name == "events" || !kind.Namespaced && root.GetNamespace() != "" {
				continue
			}
			group.Go(func() error {
				found, err := c.metadata.Resource(version.WithResource(kind.Name)).Namespace(root.GetNamespace()).List(ctx, metav1.ListOptions{Limit: maxScanned})
				mu.Lock()
				defer mu.Unlock()
				if err != nil || found.Continue != "" {
					partial = append(partial, kind.Name)
				}
				if err == nil {
					for _, o := range found.Items {
						for _, ref := range o.OwnerReferences {
							owned[ref.UID] = append(owned[ref.UID], Node{Kind: kind.Kind, Namespace: o.Namespace, Name: o.Name, Deleting: o.DeletionTimestamp != nil, uid: o.UID})
						}
					}
				}
				return nil
			})
		}
	}
	_ = group.Wait()
	seen := map[types.UID]bool{root.GetUID(): true}
	tree := Tree{Children: descend(root.GetUID(), owned, seen)}
	if len(seen) > maxNodes {
		tree.Note = fmt.Sprintf("Only the first %d are shown.", maxNodes)
	} else if slices.Sort(partial); len(partial) > 0 {
		tree.Note = "These kinds could not be read in full: " + strings.Join(partial, ", ") + "."
	}
	return tree, nil
}

// descend shows each object once, which also ends a cycle of owners.
func descend(uid types.UID, owned map[types.UID][]Node, seen map[types.UID]bool) []Node {
	slices.SortFunc(owned[uid], func(a, b Node) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	nodes := []Node{}
	for _, node := range owned[uid] {
		if !seen[node.uid] && len(seen) <= maxNodes {
			seen[node.uid] = true
			node.Children = descend(node.uid, owned, seen)
			nodes = append(nodes, node)
		}
	}
	return nodes
}
