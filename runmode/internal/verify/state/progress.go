package state

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Deleting reports whether the object's deletion has begun.
func (o *Object) Deleting() bool { return o.Fields["metadata.deletionTimestamp"] != nil }

// Status returns the values in the object's status.
func (o *Object) Status() (values []string) {
	for _, path := range paths(o.Fields) {
		if within(path, "status") {
			values = append(values, show(o.Fields[path]))
		}
	}
	return values
}

// NotReady describes a Ready condition that is not true, or returns "".
func (o *Object) NotReady() string {
	const ready = "status.conditions[Ready]."
	status := show(o.Fields[ready+"status"])
	if status == "" || status == `"True"` {
		return ""
	}
	return strings.TrimSpace("Ready " + strings.Trim(status, `"`) + " " + show(o.Fields[ready+"message"]))
}

// NamesNamespace reports whether a field other than its own namespace names one.
func (o *Object) NamesNamespace(name string) bool {
	return slices.ContainsFunc(paths(o.Fields), func(path string) bool {
		return strings.Contains(strings.ToLower(path), "namespace") && slices.Contains(o.Fields[path], strconv.Quote(name))
	})
}

var milestone = regexp.MustCompile(`^(metadata\.finalizers\[\]|status\.(phase|state|conditions\[[^]]*\]\.status))$`)

// Covers reports whether a state has come as far as another, whatever the names: it has as many objects of each kind, with the same conditions.
func (s Snapshot) Covers(other Snapshot) bool {
	counts := map[string]int{}
	count := func(objects Snapshot, by int) {
		for _, o := range objects {
			counts[o.Kind] += by
			for path, values := range o.Fields {
				if milestone.MatchString(path) {
					counts[o.Kind+path+show(values)] += by
				}
			}
		}
	}
	count(s, 1)
	count(other, -1)
	for _, surplus := range counts {
		if surplus < 0 {
			return false
		}
	}
	return true
}
