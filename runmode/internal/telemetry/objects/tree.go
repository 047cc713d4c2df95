package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	"github.com/operatorhost/operatorhost/internal/kube"
)

const maxNodes = 500

// Node is an owned object, and what it owns in turn.
type Node struct {
	Group     string                      `json:"group"`
	Kind      string                      `json:"kind"`
	Namespace string                      `json:"namespace"`
	Name      string                      `json:"name"`
	Deleting  bool                        `json:"deleting"`
	Children  []Node                      `json:"children"`
	Resource  schema.GroupVersionResource `json:"-"`
	uid       types.UID
	owners    []types.UID
}

// Tree is what an object owns. Note says what it may lack.
type Tree struct {
	Children []Node `json:"children"`
	Note     string `json:"note,omitempty"`
}

// Owned follows owner references through every kind, since nothing indexes them.
func (c *Cluster) Owned(ctx context.Context, root metav1.Object) (Tree, error) {
	kinds, err := c.kinds.get("", func() ([]metav1.APIResource, error) { return c.discover(ctx) })
	if err != nil {
		return Tree{}, fmt.Errorf("listing the cluster's kinds: %w", err)
	}
	started := map[string]*mirror[Node]{}
	for _, kind := range kinds {
		if kind.Namespaced || root.GetNamespace() == "" {
			name := schema.GroupResource{Group: kind.Group, Resource: kind.Name}.String()
			started[name] = c.children.get(c.life, root.GetNamespace()+"/"+name, c.childrenOf(kind, root.GetNamespace()))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, loadWait)
	defer cancel()
	owned := map[types.UID][]Node{}
	var partial []string
	for name, m := range started {
		nodes, loaded, err := m.read(ctx)
		if !loaded || err != nil {
			partial = append(partial, name)
		}
		for _, node := range nodes {
			for _, owner := range node.owners {
				owned[owner] = append(owned[owner], *node)
			}
		}
	}
	seen := map[types.UID]bool{root.GetUID(): true}
	tree := Tree{Children: descend(root.GetUID(), owned, seen)}
	slices.Sort(partial)
	if len(seen) > maxNodes {
		tree.Note = fmt.Sprintf("Only the first %d are shown.", maxNodes)
	} else if len(partial) > 0 {
		tree.Note = "These kinds have not been read in full: " + strings.Join(partial, ", ") + "."
	}
	return tree, nil
}

// discover returns the kinds that can be owned.
func (c *Cluster) discover(ctx context.Context) (kinds []metav1.APIResource, err error) {
	lists, err := c.discovery.ServerPreferredResourcesWithContext(ctx)
	if len(lists) == 0 {
		return nil, err
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch", "delete"}}, lists) {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, kind := range list.APIResources {
			kind.Group, kind.Version = version.Group, version.Version
			if kind.Name != "events" {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds, nil
}

func (c *Cluster) childrenOf(kind metav1.APIResource, namespace string) source[Node] {
	resource := schema.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Name}
	client := c.metadata.Resource(resource).Namespace(namespace)
	return source[Node]{
		list: func(ctx context.Context, visit func(metav1.Object)) (string, error) {
			return kube.Each(ctx, client.List, "", func(o *metav1.PartialObjectMetadata) error {
				visit(o)
				return nil
			})
		},
		watch: client.Watch,
		keep: func(o metav1.Object) *Node {
			if len(o.GetOwnerReferences()) == 0 {
				return nil
			}
			node := &Node{
				Group: kind.Group, Kind: kind.Kind, Resource: resource, Namespace: o.GetNamespace(), Name: o.GetName(),
				Deleting: o.GetDeletionTimestamp() != nil, uid: o.GetUID(),
			}
			for _, owner := range o.GetOwnerReferences() {
				node.owners = append(node.owners, owner.UID)
			}
			return node
		},
	}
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
