package cli

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func eventsCommand(h Host) *cobra.Command {
	var follow, asJSON bool
	cmd := &cobra.Command{
		Use: "events [NAME]", Short: "Print what the running AppHost has done and noticed", Args: cobra.MaximumNArgs(1),
		Long: `Events prints the run's journal, or the part that is about one resource: changes
of state, steps, warnings, changes in the cluster, findings and the output
of processes. With --json each is one line of JSON, which has a version.`,
		Example: `  apphost events --json -f | jq 'select(.type == "state") | .status'`,
		RunE: withRun(h, func(cmd *cobra.Command, run *control.Client, name string) error {
			out := results(cmd)
			return run.Events(cmd.Context(), name, follow, func(e event.Event) error {
				if asJSON {
					return json.NewEncoder(out).Encode(e)
				}
				_, err := fmt.Fprintln(out, e.Time.Local().Format(time.TimeOnly+".000"), progress.Describe(e))
				return err
			})
		}),
	}
	followFlag(cmd, &follow)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func followFlag(cmd *cobra.Command, follow *bool) {
	cmd.Flags().BoolVarP(follow, "follow", "f", false, "go on printing until the run ends")
}
