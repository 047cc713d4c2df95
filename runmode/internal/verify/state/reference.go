package state

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/verdict"
)

// Reference is what undisturbed runs end in.
type Reference struct {
	// Ignored has the paths that the user wants left out.
	Ignored []string
	Timers  Timers

	runs []Snapshot
	// restarted are the states after a restart at rest. A new process reconciles at once, where the old one may have been waiting
	// for a timer, and it may report something else than the one that did the work. A fault may do the same.
	restarted []Snapshot
	names     Names
}

// Add takes the end of an undisturbed run.
func (r *Reference) Add(run Snapshot) {
	r.runs = append(r.runs, run)
	var names []string
	for _, o := range run {
		names = append(names, o.Name, o.Namespace)
	}
	r.names.Add(names)
}

// AddRestarted takes the end of an undisturbed run that was followed by a restart.
func (r *Reference) AddRestarted(run Snapshot) { r.restarted = append(r.restarted, run) }

// Forget drops all runs.
func (r *Reference) Forget() { r.runs, r.restarted, r.names = nil, nil, Names{} }

// Name is the same for an object in every run.
func (r *Reference) Name(o *Object) event.ObjectRef { return r.keyOf(o).ObjectRef }

// Runs counts the undisturbed runs.
func (r *Reference) Runs() int { return len(r.runs) }

// key is the same for the objects that stand for each other in different runs.
type key struct {
	environment string
	event.ObjectRef
}

func (r *Reference) keyOf(o *Object) key {
	k := key{o.Environment, o.ObjectRef}
	k.Namespace, k.Name = r.names.Stable(o.Namespace), r.names.Stable(o.Name)
	if o.GenerateName != "" {
		k.Name = r.names.Stable(o.GenerateName) + "*"
	}
	return k
}

// group is the objects of one key, with their fields merged.
type group struct {
	names  []string
	fields Fields
}

func (r *Reference) groups(s Snapshot) map[key]group {
	groups := map[key]group{}
	for _, o := range s {
		k := r.keyOf(o)
		g, known := groups[k]
		if !known {
			groups[k] = group{names: []string{o.Name}, fields: o.Fields}
			continue
		}
		g.names, g.fields = append(g.names, o.Name), maps.Clone(g.fields)
		for path, values := range o.Fields {
			g.fields[path] = slices.Sorted(slices.Values(slices.Concat(g.fields[path], values)))
		}
		groups[k] = g
	}
	return groups
}

// Compare returns how a state differs from what all undisturbed runs agree on.
func (r *Reference) Compare(s Snapshot) (differences []verdict.Difference) {
	var all []map[key]group
	keys := map[key]bool{}
	for _, run := range slices.Concat([]Snapshot{s}, r.runs, r.restarted) {
		all = append(all, r.groups(run))
		for k := range all[len(all)-1] {
			keys[k] = true
		}
	}
	for k := range keys {
		var groups []group
		for _, run := range all {
			groups = append(groups, run[k])
		}
		differences = append(differences, r.compare(k, groups[0], groups[1:1+len(r.runs)], groups[1+len(r.runs):])...)
	}
	sortDifferences(differences)
	return differences
}

func sortDifferences(all []verdict.Difference) {
	slices.SortFunc(all, func(a, b verdict.Difference) int {
		return cmp.Or(strings.Compare(a.Object.String(), b.Object.String()), strings.Compare(a.Path, b.Path))
	})
}

func (r *Reference) compare(k key, got group, runs, restarted []group) (differences []verdict.Difference) {
	want := runs[0]
	otherCount := func(g group) bool { return len(g.names) != len(got.names) }
	same, sameRestarted := slices.DeleteFunc(slices.Clone(runs), otherCount), slices.DeleteFunc(slices.Clone(restarted), otherCount)
	switch {
	case len(same) == len(runs):
	case len(same)+len(sameRestarted) > 0, slices.ContainsFunc(runs, func(g group) bool { return len(g.names) != len(want.names) }):
		return nil
	default:
		return []verdict.Difference{countDifference(k.ObjectRef, len(want.names), got.names)}
	}
	for _, path := range paths(got.fields, want.fields) {
		if slices.Equal(got.fields[path], want.fields[path]) || r.masked(k, path, runs) || afterRestart(path, got, want, sameRestarted) {
			continue
		}
		change := control.Change{Path: path, From: show(want.fields[path]), To: show(got.fields[path])}
		differences = append(differences, verdict.Difference{Object: k.ObjectRef, What: verdict.Changed, Change: change})
	}
	return differences
}

func countDifference(ref event.ObjectRef, want int, names []string) verdict.Difference {
	d := verdict.Difference{Object: ref, What: verdict.Extra, Detail: fmt.Sprintf("%d in place of %d", len(names), want)}
	if len(names) < want {
		d.What = verdict.Missing
	}
	if max(len(names), want) == 1 {
		d.Detail = ""
	} else if len(names) > 0 {
		d.Detail += ": " + strings.Join(names[:min(len(names), 5)], ", ")
	}
	return d
}

func (r *Reference) ignores(path string) bool {
	return slices.ContainsFunc(r.Ignored, func(ignored string) bool { return within(path, ignored) })
}

// masked reports whether undisturbed runs disagree at a path.
func (r *Reference) masked(k key, path string, runs []group) bool {
	first := runs[0].fields
	if r.ignores(path) || r.Timers.has(k.ObjectRef, path) {
		return true
	}
	if slices.ContainsFunc(runs, func(g group) bool { return !slices.Equal(g.fields[path], first[path]) }) {
		return true
	}
	if first[path] != nil {
		return false
	}
	// No run has the path. It may be under a key that is random, as the keys beside it are.
	for _, parent := range parents(path) {
		if slices.ContainsFunc(runs, func(g group) bool { return g.fields.has(parent) }) {
			return slices.ContainsFunc(runs, func(g group) bool { return !slices.Equal(g.fields.children(parent), first.children(parent)) })
		}
	}
	return false
}

// children returns the paths just below one.
func (f Fields) children(parent string) (children []string) {
	for path := range f {
		line := append([]string{path}, parents(path)...)
		if i := slices.Index(line, parent); i > 0 {
			children = append(children, line[i-1])
		}
	}
	slices.Sort(children)
	return slices.Compact(children)
}

// afterRestart reports whether a mere restart leads to a value. A number that a restart changes is taken for a count of reconciles.
func afterRestart(path string, got, want group, restarted []group) bool {
	return slices.ContainsFunc(restarted, func(g group) bool {
		_, notANumber := strconv.ParseFloat(strings.Trim(show(g.fields[path]), `"`), 64)
		counts := notANumber == nil && want.fields[path] != nil && !slices.Equal(g.fields[path], want.fields[path])
		return counts || slices.Equal(g.fields[path], got.fields[path])
	})
}

// Masked lists the objects and fields on which undisturbed runs disagree.
func (r *Reference) Masked() (masked []string) {
	first := r.groups(r.runs[0])
	for _, run := range r.runs[1:] {
		other := r.groups(run)
		for k, g := range first {
			if len(other[k].names) != len(g.names) {
				masked = append(masked, k.String())
				continue
			}
			for _, path := range paths(g.fields, other[k].fields) {
				if r.Timers.has(k.ObjectRef, path) || !slices.Equal(g.fields[path], other[k].fields[path]) {
					masked = append(masked, k.String()+": "+path)
				}
			}
		}
	}
	slices.Sort(masked)
	return slices.Compact(masked)
}

var history = regexp.MustCompile(`(?i)^status\b.*(message"?]?$|history|retries|retry|attempt|failures|failurecount|revision|duration|last[a-z]*(time|error))`)

// OfHistory reports whether a difference is in a part of a status that tells how the state came about. A fault may rightly show there.
func OfHistory(d verdict.Difference) bool { return history.MatchString(d.Path) }
