package backup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// These keep a message short. The file has every name.
const (
	shownNames  = 5
	shownGroups = 20
)

// Tally counts objects by namespace and kind, and remembers the first names of each. Its zero value is empty.
type Tally struct {
	Total  int
	groups map[group]*names
}

type group struct{ namespace, kind string }

type names struct {
	count int
	first []string
}

// Add counts one object.
func (t *Tally) Add(kind, namespace, name string) {
	if t.groups == nil {
		t.groups = map[group]*names{}
	}
	g := group{namespace, kind}
	if t.groups[g] == nil {
		t.groups[g] = &names{}
	}
	t.Total++
	t.groups[g].count++
	if t.groups[g].count <= shownNames {
		t.groups[g].first = append(t.groups[g].first, name)
	}
}

// Outside reports whether an object is in none of the namespaces. One that has no namespace is in none.
func (t *Tally) Outside(namespaces []string) bool {
	return slices.ContainsFunc(t.sorted(), func(g group) bool { return !slices.Contains(namespaces, g.namespace) })
}

func (t *Tally) sorted() []group {
	return slices.SortedFunc(maps.Keys(t.groups), func(a, b group) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.kind, b.kind))
	})
}

// String has an indented line for each namespace and kind, as in "  team-b: 7 Widget (a, b, c, d, e, 2 more)".
func (t *Tally) String() string {
	var lines []string
	groups, listed := t.sorted(), 0
	for _, g := range groups[:min(len(groups), shownGroups)] {
		n := t.groups[g]
		shown := n.first
		if n.count > len(shown) {
			shown = append(slices.Clip(shown), fmt.Sprintf("%d more", n.count-len(shown)))
		}
		listed += n.count
		lines = append(lines, fmt.Sprintf("  %s: %d %s (%s)", cmp.Or(g.namespace, "no namespace"), n.count, g.kind, strings.Join(shown, ", ")))
	}
	if listed < t.Total {
		lines = append(lines, fmt.Sprintf("  and %d more, from the namespace %s on", t.Total-listed, groups[shownGroups].namespace))
	}
	return strings.Join(lines, "\n")
}

// MarshalJSON gives the total, and for each namespace and kind its count and its first names.
func (t *Tally) MarshalJSON() ([]byte, error) {
	type line struct {
		Namespace string   `json:"namespace,omitempty"`
		Kind      string   `json:"kind"`
		Count     int      `json:"count"`
		Names     []string `json:"names"`
	}
	lines := []line{}
	for _, g := range t.sorted() {
		lines = append(lines, line{Namespace: g.namespace, Kind: g.kind, Count: t.groups[g].count, Names: t.groups[g].first})
	}
	return json.Marshal(struct {
		Total      int    `json:"total"`
		Namespaces []line `json:"namespaces"`
	}{t.Total, lines})
}

// Count is "1 instance" or "2 instances".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
