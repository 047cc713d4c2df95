package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
)

func findingsCommand(h Host) *cobra.Command {
	var unused, asJSON bool
	cmd := &cobra.Command{
		Use: "findings", Short: "Show what the running operators were seen to do wrong", Args: cobra.NoArgs,
		Long: `Findings prints each hot loop, crash, pruned field, stuck deletion, failing
reconcile and missing right of this run, with its evidence and its likely fix,
and says when one was cleared.

With --unused-rights it prints what the operators' roles grant and no request has
needed so far. That is advice: a right may be for a case that has not come up.`,
		RunE: withRun(h, func(cmd *cobra.Command, run *control.Client, _ string) error {
			status, err := run.Status(cmd.Context())
			if err != nil {
				return err
			}
			rights, err := run.Rights(cmd.Context())
			switch {
			case err != nil:
				return err
			case unused && asJSON:
				return json.NewEncoder(results(cmd)).Encode(rights)
			case asJSON:
				return json.NewEncoder(results(cmd)).Encode(status.Findings)
			}
			var text strings.Builder
			if unused {
				printUnused(&text, rights)
			} else if len(status.Findings) == 0 {
				fmt.Fprintln(&text, "No findings.")
			} else {
				printFindings(&text, status.Findings)
			}
			for _, r := range rights {
				if r.NotChecked != "" {
					fmt.Fprintf(&text, "The requests of operator %q are not checked against its roles: %s.\n", r.Operator, r.NotChecked)
				}
			}
			_, err = io.WriteString(results(cmd), text.String())
			return err
		}),
	}
	cmd.Flags().BoolVar(&unused, "unused-rights", false, "list the rights that no request has needed")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// printFindings gives one line to a finding that was cleared.
func printFindings(out io.Writer, findings []event.Finding) {
	for _, f := range findings {
		when := "since " + clock(f.Since)
		if f.Times > 1 {
			when += fmt.Sprintf(", raised %d times from %s on", f.Times, clock(f.First))
		}
		if f.Open() {
			fmt.Fprintf(out, "Finding (%s): operator %q: %s\n", when, f.Operator, f)
		} else {
			fmt.Fprintf(out, "Cleared at %s (%s): operator %q: %s\n", clock(f.Cleared), when, f.Operator, f.Summary)
		}
	}
}

func clock(t time.Time) string { return t.Local().Format(time.TimeOnly) }

func printUnused(out io.Writer, all []control.Rights) {
	for _, r := range all {
		if r.NotChecked != "" {
			continue
		}
		if len(r.Unused) == 0 {
			fmt.Fprintf(out, "Operator %q has used all its rights.\n", r.Operator)
			continue
		}
		fmt.Fprintf(out, "Operator %q has not used these rights in this run. Its pod may need some, as for leader election or metrics.\n", r.Operator)
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ROLE\tRESOURCE\tVERBS")
		for _, u := range r.Unused {
			fmt.Fprintf(table, "%s\t%s\t%s\n", u.Role, strings.TrimSuffix(u.Resource+" ("+u.Group+")", " ()"), strings.Join(u.Verbs, ", "))
		}
		_ = table.Flush()
	}
}
