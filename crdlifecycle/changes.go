package crdlifecycle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/backup"
)

// SchemaChange is one change to the API of a CRD.
type SchemaChange struct {
	CRD string `json:"crd"`
	// Version is empty for a change to the whole CRD.
	Version string `json:"version,omitempty"`
	// Field is as in "spec.ports[*].name" or "spec.labels.*", and empty for a change to the whole object.
	Field       string `json:"field,omitempty"`
	Description string `json:"description"`
	// Breaking says that an object or a client that worked before may not any more.
	Breaking bool `json:"breaking"`
	// Impacts has one entry for each effect on stored objects. Compare leaves it empty.
	Impacts []Impact `json:"impacts,omitempty"`
}

// Impact is the stored objects on which a change has one effect.
type Impact struct {
	Effect Effect `json:"effect"`
	// Example is the field of the first object, with the server's message if there is one.
	Example string `json:"example,omitempty"`
	// Objects has their Total. It prints, and encodes as JSON, as a count and the first names for each namespace.
	Objects *backup.Tally `json:"objects"`
}

// Effect is what a change does to a stored object.
type Effect string

// The effects. All but the last do harm.
const (
	LosesField Effect = "loses-field"
	// Undecodable is for a value of a type that the schema no longer has, for which a typed client fails to list the whole kind.
	Undecodable Effect = "undecodable"
	// NotUpdatable is for an error for which the server refuses edits of other fields, such as a missing required field.
	NotUpdatable Effect = "not-updatable"
	// Unchecked is for an object that cannot be read in the version that changes, as when its conversion webhook is down.
	Unchecked Effect = "unchecked"
	// Ratcheted is for a value that is no longer valid, which the server accepts for as long as it stays the same.
	Ratcheted Effect = "ratcheted"
)

var effectPhrases = map[Effect]string{
	LosesField:   "would lose a field",
	Undecodable:  "would no longer decode",
	NotUpdatable: "could no longer be updated",
	Unchecked:    "cannot be read in this version, and so cannot be checked",
	Ratcheted:    "would hold a value that is no longer valid, and can be updated while it stays the same",
}

// String names the version and the field, and says what changes.
func (c SchemaChange) String() string {
	return strings.TrimPrefix(strings.TrimSpace(c.Version+" "+c.Field)+": "+c.Description, ": ")
}

// SchemaChanges are the changes of any number of CRDs, with those of one CRD together.
type SchemaChanges []SchemaChange

// Breaking reports whether any change is.
func (changes SchemaChanges) Breaking() bool {
	return slices.ContainsFunc(changes, func(c SchemaChange) bool { return c.Breaking })
}

// Harmful reports whether a stored object would lose a field, no longer decode or no longer be updatable, or could not be checked.
func (changes SchemaChanges) Harmful() bool {
	return slices.ContainsFunc(changes, func(c SchemaChange) bool {
		return slices.ContainsFunc(c.Impacts, func(i Impact) bool { return i.Effect != Ratcheted })
	})
}

// String has an indented line for each CRD and each change, and below a change the objects that it affects.
func (changes SchemaChanges) String() string {
	var lines []string
	for i, change := range changes {
		if i == 0 || changes[i-1].CRD != change.CRD {
			lines = append(lines, "  CRD "+change.CRD)
		}
		lines = append(lines, "    "+change.String())
		for _, impact := range change.Impacts {
			example := ""
			if impact.Example != "" {
				example = " (" + impact.Example + ")"
			}
			count := backup.Count(impact.Objects.Total, "object")
			lines = append(lines, fmt.Sprintf("      %s %s%s:", count, effectPhrases[impact.Effect], example))
			lines = append(lines, "      "+strings.ReplaceAll(impact.Objects.String(), "\n", "\n      "))
		}
	}
	return strings.Join(lines, "\n")
}
