package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/publish"
)

func allowBreakingFlag(cmd *cobra.Command, allow *bool) {
	cmd.Flags().BoolVar(allow, "allow-breaking", false, "change a CRD although that harms stored objects, which are saved first")
}

// printRefusal gives --json the changes for which a deploy was refused. It returns err, which has them as text.
func printRefusal(out io.Writer, asJSON bool, err error) error {
	harm, refused := errors.AsType[*crdlifecycle.HarmError](err)
	if !refused || !asJSON {
		return err
	}
	refusal := struct {
		Refused       bool                       `json:"refused"`
		SchemaChanges crdlifecycle.SchemaChanges `json:"schemaChanges"`
	}{true, harm.Changes}
	return errors.Join(err, printResult(out, asJSON, refusal, nil))
}

// comparisonLines is empty without --from.
func comparisonLines(result *publish.WriteResult) []string { return changeLines(result.Comparison) }

func changeLines(c *publish.Comparison) (lines []string) {
	if c == nil {
		return nil
	}
	var breaking, compatible crdlifecycle.SchemaChanges
	for _, change := range c.APIChanges {
		if change.Breaking {
			breaking = append(breaking, change)
		} else {
			compatible = append(compatible, change)
		}
	}
	if len(c.APIChanges) == 0 {
		lines = append(lines, "No API changes since "+c.From)
	}
	if len(breaking) > 0 {
		lines = append(lines, "Breaking API changes since "+c.From+":", breaking.String())
	}
	if len(compatible) > 0 {
		lines = append(lines, "Compatible API changes since "+c.From+":", compatible.String())
	}
	if len(c.AddedRights) == 0 {
		return append(lines, "No rights added since "+c.From)
	}
	lines = append(lines, "Rights added since "+c.From+":")
	for _, right := range c.AddedRights {
		lines = append(lines, "  "+right.String())
	}
	return lines
}
