package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/state"
)

// write is one that an operator makes in every undisturbed run. It is known by what it does, since the order may differ.
type write struct {
	fault.Write
	operator *Operator
	point    fault.Point
	// id is as in "update:widgets/a/status:2", for the second such update.
	id string
	// depth counts the writes before it with the same verb and resource.
	depth int
}

func (w write) String() string {
	what := path.Join(w.Resource.Resource, w.Subresource) + " " + path.Join(w.Namespace, w.Name)
	if w.point.Nth > 1 {
		return fmt.Sprintf("its %s number %d of %s", w.Verb, w.point.Nth, what)
	}
	return fmt.Sprintf("its %s of %s", w.Verb, what)
}

// writes returns one of each sort first, so that a short budget is not spent on a hundred ConfigMaps.
func (s *stage) writes() (all []write) {
	for _, o := range s.Operators {
		all = append(all, commonWrites(o, s.reference.writes[o], s.prefix(o))...)
	}
	slices.SortStableFunc(all, func(a, b write) int { return cmp.Compare(a.depth, b.depth) })
	return all
}

// prefix names an operator in an ID, where there are several.
func (s *stage) prefix(o *Operator) string {
	if len(s.Operators) == 1 {
		return ""
	}
	return o.Name + ":"
}

func commonWrites(o *Operator, runs [][]fault.Write, prefix string) (common []write) {
	names := &state.Names{}
	for _, run := range runs {
		var used []string
		for _, w := range run {
			used = append(used, w.Namespace, w.Name)
		}
		names.Add(used)
	}
	identify := func(w fault.Write) string {
		return w.Verb + ":" + path.Join(objectID(o, w.Resource.Resource, names.Stable(w.Namespace), names.Stable(w.Name)), w.Subresource)
	}
	first, second, depths := map[string]int{}, map[string]int{}, map[string]int{}
	for _, w := range runs[1] {
		second[identify(w)]++
	}
	for _, w := range runs[0] {
		id, sort := identify(w), w.Verb+" "+path.Join(w.Resource.Resource, w.Subresource)
		first[id]++
		if first[id] > second[id] {
			continue
		}
		matches := func(other fault.Write) bool { return other.Resource == w.Resource && identify(other) == id }
		next := write{Write: w, operator: o, point: fault.Point{Matches: matches, Nth: first[id]}, id: prefix + id, depth: depths[sort]}
		next.Namespace, next.Name = names.Stable(w.Namespace), names.Stable(w.Name)
		if first[id] > 1 {
			next.id += fmt.Sprint(":", first[id])
		}
		depths[sort]++
		common = append(common, next)
	}
	return common
}

// surplus names the resources of which an operator has created more than in any undisturbed run, although it has ended as usual.
func surplus(known *reference, operators []*Operator) (advice []string) {
	creates := func(writes []fault.Write) map[string]int {
		counts := map[string]int{}
		for _, w := range writes {
			if w.Verb == "create" && w.Subresource == "" {
				counts[w.Resource.Resource]++
			}
		}
		return counts
	}
	for _, o := range operators {
		first, second := creates(known.writes[o][0]), creates(known.writes[o][1])
		for resource, count := range creates(o.Faults.Seen().Writes) {
			if usual := max(first[resource], second[resource]); count > usual {
				advice = append(advice, fmt.Sprintf("It ends well, but creates %d %s on the way, where an undisturbed run creates %d.", count, resource, usual))
			}
		}
	}
	slices.Sort(advice)
	return advice
}
