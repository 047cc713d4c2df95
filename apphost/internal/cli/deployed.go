package cli

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/publish"
)

// deployedCommand is what a command does with --deployed.
type deployedCommand func(cmd *cobra.Command, s session, environment, argument string) error

// orDeployed gives a command that asks a run the flag with which it asks the deployed release instead.
func orDeployed(h Host, cmd *cobra.Command, do deployedCommand) *cobra.Command {
	var deployed bool
	var environment string
	cmd.Flags().BoolVar(&deployed, "deployed", false, "use the release that deploy installed, and not a run")
	cmd.Flags().StringVarP(&environment, "environment", "e", "", "with --deployed: the environment's `NAME`; required when there are several publish targets")
	ofRun := cmd.RunE
	ofRelease := withSession(h, func(cmd *cobra.Command, s session, args []string) error {
		return do(cmd, s, environment, strings.Join(args, ""))
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if deployed {
			return ofRelease(cmd, args)
		}
		if environment != "" {
			return usageError(cmd, errors.New("--environment needs --deployed"))
		}
		err := ofRun(cmd, args)
		if errors.Is(err, control.ErrNotRunning) {
			return fmt.Errorf(`%w. For a deployed release, use "apphost %s --deployed"`, err, cmd.Name())
		}
		return err
	}
	return cmd
}

func deployedStatus(cmd *cobra.Command, s session, environment, _ string) error {
	status, err := publish.Status(cmd.Context(), s.publishInput(), environment)
	if err != nil {
		return err
	}
	asJSON, _ := cmd.Flags().GetBool("json")
	return printResult(results(cmd), asJSON, status, deployedStatusLines)
}

func deployedStatusLines(status *publish.StatusResult) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tPODS\tRESTARTS\tIMAGES\tNOTE")
	for _, w := range status.Workloads {
		fmt.Fprintf(table, "%s\t%s\t%d/%d\t%d\t%s\t%s\n", w.Name, w.State, w.Available, w.Wanted, w.Restarts, strings.Join(w.Images, ","), w.Message)
	}
	_ = table.Flush()
	fmt.Fprintf(&text, "Revision %d of %s is %s, since %s", status.Revision, status.Describe(), status.State, status.Since.Local().Format(time.DateTime))
	return []string{text.String()}
}

func deployedLogs(cmd *cobra.Command, s session, environment, name string) error {
	follow, _ := cmd.Flags().GetBool("follow")
	out, settings := newLogOutput(cmd, false), publish.LogSettings{Environment: environment, Name: name, Follow: follow}
	err := publish.Logs(cmd.Context(), s.publishInput(), settings, out.print)
	return errors.Join(err, out.text.Close())
}

func deployedKubeconfig(cmd *cobra.Command, s session, environment, argument string) error {
	if onlyPath, _ := cmd.Flags().GetBool("path"); onlyPath {
		return usageError(cmd, errors.New("--path is for a run's own file, and a release has none: redirect the output to a file"))
	}
	if environment == "" {
		environment = argument
	} else if argument != "" && argument != environment {
		return usageError(cmd, errors.New("two environments are named: leave one out"))
	}
	data, err := publish.Kubeconfig(cmd.Context(), s.publishInput(), environment)
	if err == nil {
		_, err = results(cmd).Write(data)
	}
	return err
}

func rollbackCommand(h Host) *cobra.Command {
	var flags publish.RollbackSettings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "rollback",
		Short: "Restore the release's previous revision",
		Long: `Rollback restores the last revision that worked and differs from the present one,
with its CRDs. As deploy does, it refuses a schema that would harm stored objects,
saves what would be lost, and waits until the operators lead. It builds nothing.`,
		Example: "  apphost rollback -e prod",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return checkTimeout(cmd, flags.Timeout) },
		RunE: withSession(h, func(cmd *cobra.Command, s session, _ []string) error {
			result, err := publish.Rollback(cmd.Context(), s.publishInput(), flags)
			if err != nil {
				return printRefusal(results(cmd), asJSON, err)
			}
			return printResult(results(cmd), asJSON, result, func(r *publish.RollbackResult) []string {
				return []string{fmt.Sprintf("Restored revision %d of %s, as revision %d", r.Restored, r.Describe(), r.Revision)}
			})
		}),
	}
	environmentFlag(cmd, &flags.Environment)
	allowBreakingFlag(cmd, &flags.AllowBreaking)
	cmd.Flags().DurationVar(&flags.Timeout, "timeout", 0, "how long to wait until the release is ready (default 5m)")
	jsonFlag(cmd, &asJSON)
	return cmd
}
