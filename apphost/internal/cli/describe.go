package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
)

func describeCommand(h Host) *cobra.Command {
	var query control.Query
	var asJSON bool
	cmd := &cobra.Command{
		Use: "describe KIND/NAME", Short: "Show what has happened to one object in the running AppHost",
		Long: `Describe prints one timeline of a custom resource: edits, the operator's writes to
it and to its children with their diffs, conflicts, Events, and the log lines and
traces of its reconciles. KIND is written as for kubectl. It also works for an
object that was deleted, and for any other object that an operator has written.`,
		Example: "  apphost describe greeting/hello\n  apphost describe deploy/web -n team-a --json",
		Args: func(cmd *cobra.Command, args []string) error {
			query.Kind, query.Name, _ = strings.Cut(strings.Join(args, "/"), "/")
			if query.Kind == "" || query.Name == "" || strings.Contains(query.Name, "/") {
				return fmt.Errorf("name one object as KIND/NAME, with -n for its namespace, as in \"%s widget/a\"", cmd.CommandPath())
			}
			return nil
		},
		RunE: withRun(h, func(cmd *cobra.Command, run *control.Client, _ string) error {
			timeline, err := run.Timeline(cmd.Context(), query)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(results(cmd)).Encode(timeline)
			}
			return printTimeline(results(cmd), timeline)
		}),
	}
	cmd.Flags().StringVarP(&query.Namespace, "namespace", "n", "", "look only in `NAMESPACE`")
	cmd.Flags().StringVar(&query.Operator, "operator", "", "look only in the cluster of the operator `NAME`")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printTimeline(out io.Writer, t control.Timeline) error {
	var text strings.Builder
	if t.Deleted {
		fmt.Fprintf(&text, "%s, which was deleted\n", t.Object)
	} else {
		fmt.Fprintln(&text, t.Object)
	}
	if len(t.Entries) == 0 {
		fmt.Fprintln(&text, "Nothing was seen of it.")
	}
	const indent = "\n                          "
	for _, e := range t.Entries {
		lines := strings.Split(headline(e, t.Object), "\n")
		if e.Count > 1 {
			lines[0] += fmt.Sprintf(" (%d times)", e.Count)
		}
		for _, change := range e.Changes {
			lines = append(lines, change.String())
		}
		fmt.Fprintf(&text, "%s  %-8s  %s\n", e.Time.Local().Format(time.TimeOnly+".000"), e.Type, strings.Join(lines, indent))
	}
	for _, note := range t.Notes {
		fmt.Fprintln(&text, note)
	}
	printFindings(&text, t.Findings)
	_, err := io.WriteString(out, text.String())
	return err
}

func headline(e control.Entry, own event.ObjectRef) string {
	switch e.Type {
	case control.EntryEdit:
		if e.By != "" {
			return e.Verb + " by " + e.By
		}
		return e.Verb
	case control.EntryEvent:
		return fmt.Sprintf("%s %s: %s", e.Level, e.Reason, e.Text)
	case control.EntryLog, control.EntryFault:
		return strings.TrimSpace(e.Level + " " + e.Text)
	case control.EntryTrace:
		return strings.TrimSpace(fmt.Sprintf("%s %s, %.0f ms, %s", e.Level, e.Text, e.Seconds*1000, e.Trace))
	}
	words := []string{e.Verb}
	if e.Object != own {
		words = append(words, e.Object.String())
	}
	if e.Subresource != "" {
		words = append(words, e.Subresource)
	}
	return strings.TrimSuffix(strings.Join(words, " ")+": "+e.Text, ": ")
}
