package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
)

func statusCommand(h Host) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status", Short: "Show the state of the running AppHost", Args: cobra.NoArgs,
		RunE: withRun(h, func(cmd *cobra.Command, run *control.Client, _ string) error {
			status, err := run.Status(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(results(cmd)).Encode(status)
			}
			return printStatus(results(cmd), status)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printStatus(out io.Writer, status event.Status) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tENVIRONMENT\tPID\tRESTARTS\tNOTE")
	for _, r := range status.Resources {
		pid := "-"
		if r.PID != 0 {
			pid = strconv.Itoa(r.PID)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\n", r.Name, r.State, r.Environment, pid, r.Restarts, note(r, status.Findings))
	}
	_ = table.Flush()
	for _, r := range status.Resources {
		// A compiler's message, or a crashed process's last lines, does not fit into the table.
		if strings.Contains(r.Message, "\n") {
			fmt.Fprintf(&text, "%s: %s\n", r.Name, r.Message)
		}
	}
	printFindings(&text, status.Findings)
	for _, env := range status.Environments {
		fmt.Fprintf(&text, "Environment %q is %s\n", env.Name, env.Cluster)
	}
	if status.Dashboard != "" {
		fmt.Fprintln(&text, "Dashboard:", status.Dashboard)
	}
	if status.AppHostEdited {
		fmt.Fprintln(&text, "The AppHost has been edited since this run began: stop it and run it again.")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func note(r event.Resource, findings []event.Finding) string {
	open := 0
	for _, f := range findings {
		if f.Open() && f.Operator == r.Name && r.Kind == event.KindOperator {
			open++
		}
	}
	var parts []string
	add := func(wanted bool, part string) {
		if wanted {
			parts = append(parts, part)
		}
	}
	firstLine, _, _ := strings.Cut(r.Message, "\n")
	add(r.Kind == event.KindCluster, "cluster")
	add(firstLine != "", strings.TrimSuffix(firstLine, ":"))
	add(r.State == event.Ready && !r.Probed, "not probed")
	add(open > 0, fmt.Sprint("findings: ", open))
	add(r.Reloads > 0, fmt.Sprint("reloads: ", r.Reloads))
	add(r.Crashes > 0, fmt.Sprint("crashes: ", r.Crashes))
	add(r.Debugger != "", "debugger on "+r.Debugger)
	for _, e := range r.Endpoints {
		parts = append(parts, e.URL)
	}
	return strings.Join(parts, ", ")
}
