package state

import (
	"slices"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/verdict"
)

// Rolled returns the changes to pod templates between two states of one cluster.
func (r *Reference) Rolled(before, after Snapshot) (changes []verdict.Difference) {
	for _, old := range before {
		now := after.Find(old.Environment, old.ObjectRef)
		if now == nil {
			continue
		}
		for _, path := range paths(old.template, now.template) {
			if !r.ignores(path) && !slices.Equal(old.template[path], now.template[path]) {
				change := control.Change{Path: path, From: show(old.template[path]), To: show(now.template[path])}
				changes = append(changes, verdict.Difference{Object: r.keyOf(old).ObjectRef, What: verdict.Changed, Change: change})
			}
		}
	}
	sortDifferences(changes)
	return changes
}

// Disturbed returns the objects that were duplicated or replaced between two states of one cluster, and apart from those the new ones.
func (r *Reference) Disturbed(before, after Snapshot) (disturbed, added []verdict.Difference) {
	was := r.groups(before)
	for k, now := range r.groups(after) {
		count := len(was[k].names)
		kept := func(o *Object) bool {
			return r.keyOf(o) != k || slices.ContainsFunc(after, func(other *Object) bool { return other.UID == o.UID })
		}
		switch {
		case count == 0:
			added = append(added, countDifference(k.ObjectRef, count, now.names))
		case len(now.names) > count:
			disturbed = append(disturbed, countDifference(k.ObjectRef, count, now.names))
		case len(now.names) == count && slices.ContainsFunc(before, func(o *Object) bool { return !kept(o) }):
			disturbed = append(disturbed, verdict.Difference{Object: k.ObjectRef, What: verdict.Replaced})
		}
	}
	sortDifferences(disturbed)
	sortDifferences(added)
	return disturbed, added
}
