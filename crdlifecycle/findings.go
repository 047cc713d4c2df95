package crdlifecycle

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/crdlifecycle/internal/schemadiff"
	"github.com/operatorhost/operatorhost/internal/backup"
)

// findings counts objects against the changes of one schema, so its size depends on the schema and not on the objects.
type findings struct {
	suspects []*suspect
}

// suspect is a change that may affect objects.
type suspect struct {
	SchemaChange
	// fields matches the changed field in an object, and all below it.
	fields *regexp.Regexp
	// counted is the last object with each effect, since one object may have it in many list items.
	counted map[Effect]*unstructured.Unstructured
}

// newFindings returns nil if no change can affect an object.
func newFindings(pair schemaPair) *findings {
	f := &findings{}
	for _, difference := range pair.differences {
		if difference.Severity != schemadiff.Compatible {
			f.suspects = append(f.suspects, newSuspect(pair.change(difference)))
		}
	}
	if len(f.suspects) == 0 {
		return nil
	}
	// This takes what lies in no changed field, such as an old rule that a new default breaks.
	whole := newSuspect(pair.change(schemadiff.Difference{Description: "the schema changes"}))
	f.suspects = append(f.suspects, whole)
	return f
}

// anyKey turns the wildcards of a quoted field into patterns. A rule's error has a map's key in brackets, and others have it after a dot.
var anyKey = strings.NewReplacer(`\[\*\]`, `\[\d+\]`, `\.\*`, `(\..+|\[.+\])`)

func newSuspect(change SchemaChange) *suspect {
	pattern := ""
	if change.Field != "" {
		pattern = "^" + anyKey.Replace(regexp.QuoteMeta(change.Field)) + `($|[.\[])`
	}
	return &suspect{SchemaChange: change, fields: regexp.MustCompile(pattern), counted: map[Effect]*unstructured.Unstructured{}}
}

// cause returns the innermost change that covers a field of an object.
func (f *findings) cause(field string) *suspect {
	var best *suspect
	for _, s := range f.suspects {
		if (best == nil || len(s.Field) > len(best.Field)) && s.fields.MatchString(field) {
			best = s
		}
	}
	return best
}

func (s *suspect) count(o *unstructured.Unstructured, effect Effect, example string) {
	if s.counted[effect] == o {
		return
	}
	s.counted[effect] = o
	i := slices.IndexFunc(s.Impacts, func(impact Impact) bool { return impact.Effect == effect })
	if i < 0 {
		i = len(s.Impacts)
		s.Impacts = append(s.Impacts, Impact{Effect: effect, Example: example, Objects: &backup.Tally{}})
	}
	s.Impacts[i].Objects.Add(o.GetKind(), o.GetNamespace(), o.GetName())
	s.Breaking = true
}

func (f *findings) breaking() (changes SchemaChanges) {
	for _, s := range f.suspects {
		if s.Breaking {
			slices.SortFunc(s.Impacts, func(a, b Impact) int { return strings.Compare(string(a.Effect), string(b.Effect)) })
			changes = append(changes, s.SchemaChange)
		}
	}
	return changes
}
