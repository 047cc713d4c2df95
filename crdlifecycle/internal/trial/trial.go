// Package trial tries stored objects against a new schema, with the API server's own pruning, defaulting and validation.
package trial

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type object = map[string]any

// Outcome is what happens to one field of an object.
type Outcome int

// The outcomes.
const (
	Lost Outcome = iota
	Undecodable
	// Blocking is an error for which the server refuses edits of other fields, and Ratcheted one that it lets stay.
	Blocking
	Ratcheted
)

// Problem is one thing that the new schema does to an object.
type Problem struct {
	Outcome Outcome
	// Field is as in "spec.ports[0].name".
	Field string
	// Detail is the server's message, or empty.
	Detail string
}

// Trial is one change of schema, ready for any number of objects.
type Trial struct {
	// before is nil for a schema from the time when they did not have to be structural.
	before, after *schema
}

// New compiles both schemas.
func New(before, after *apiextensionsv1.JSONSchemaProps) (*Trial, error) {
	next, err := compile(after)
	if err != nil {
		return nil, fmt.Errorf("its new schema is not one that an API server takes: %w", err)
	}
	old, _ := compile(before)
	return &Trial{before: old, after: next}, nil
}

// Try does not change the object. What was wrong with it already is left out.
func (t *Trial) Try(ctx context.Context, stored object) []Problem {
	served, unreadable := t.after.read(stored)
	if unreadable != nil {
		return []Problem{problem(Undecodable, unreadable)}
	}
	problems := lost("", stored, served)
	errs := t.after.validate(ctx, served)
	if len(errs) > 0 && t.before != nil {
		known := t.before.validate(ctx, stored)
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool { return contains(known, err) })
	}
	if len(errs) == 0 {
		return problems
	}
	refused := t.after.validateEdit(ctx, served)
	for _, err := range errs {
		switch {
		case undecodable(err):
			problems = append(problems, problem(Undecodable, err))
		case contains(refused, err):
			problems = append(problems, problem(Blocking, err))
		default:
			problems = append(problems, problem(Ratcheted, err))
		}
	}
	return problems
}

// lost finds the outermost fields that pruning has taken.
func lost(path string, before, after any) (problems []Problem) {
	switch before := before.(type) {
	case object:
		after, _ := after.(object)
		for key, value := range before {
			if path == "" && key == "metadata" {
				continue
			}
			name := strings.TrimPrefix(path+"."+key, ".")
			if kept, ok := after[key]; ok {
				problems = append(problems, lost(name, value, kept)...)
			} else {
				problems = append(problems, Problem{Outcome: Lost, Field: name})
			}
		}
	case []any:
		after, _ := after.([]any)
		for i := range min(len(before), len(after)) {
			problems = append(problems, lost(fmt.Sprintf("%s[%d]", path, i), before[i], after[i])...)
		}
	}
	return problems
}

// wrongType matches the types, and those formats that a client decodes into a type of their own. The server has one code for all formats.
var wrongType = regexp.MustCompile(`must be of type (string|integer|number|boolean|object|array|int32|int64|date|duration|byte)`)

func undecodable(err *field.Error) bool { return wrongType.MatchString(err.Detail) }

func contains(errs field.ErrorList, err *field.Error) bool {
	return slices.ContainsFunc(errs, func(other *field.Error) bool {
		return other.Field == err.Field && other.Type == err.Type && other.Detail == err.Detail
	})
}

func problem(outcome Outcome, err *field.Error) Problem {
	p := Problem{Outcome: outcome, Field: strings.TrimPrefix(err.Field, "<nil>"), Detail: err.Detail}
	if _, rest, found := strings.Cut(p.Detail, " in body "); found {
		p.Detail = rest
	}
	if p.Detail == "" {
		p.Detail = err.Type.String()
	}
	return p
}
