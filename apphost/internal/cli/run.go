package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode"
)

func runCommand(h Host) *cobra.Command {
	var flags runmode.Settings
	var detached bool
	cmd := &cobra.Command{
		Use:   "run [-- COMMAND...]",
		Short: "Run the operators as local processes",
		Long: `Run builds each operator, connects to its environment, applies its CRD policy and
starts it as a local process, which it reloads when a file is saved. When it is
interrupted, it stops the operators and removes what it created, and nothing else.

With a command, it waits until all is ready, runs the command with KUBECONFIG
set, tears down, and exits with the command's code.`,
		Example: "  apphost run\n  apphost run --detach\n  apphost run -- go test ./test/e2e/...",
		Args: func(cmd *cobra.Command, args []string) error {
			switch dash := cmd.ArgsLenAtDash(); {
			case len(args) > 0 && dash != 0:
				return fmt.Errorf("unexpected argument %s: put -- before a command to run", shown(cmd, args[0]))
			case len(args) == 0 && dash == 0:
				return errors.New("no command follows --")
			case flags.Webhooks && flags.NoWebhooks:
				return errors.New("--webhooks and --no-webhooks conflict")
			case flags.ClusterNetwork && flags.NoClusterNetwork:
				return errors.New("--cluster-network and --no-cluster-network conflict")
			case detached && !h.OwnsProcess:
				return errors.New("--detach starts this program again, and so needs App.Run: call Execute in a goroutine instead")
			case detached:
				return checkDetach(cmd, args)
			}
			return nil
		},
		RunE: withSession(h, func(cmd *cobra.Command, s session, args []string) error {
			flags.Command = args
			if h.OwnsProcess {
				flags.Folders = projectFolders(s.app)
			}
			if detached {
				flags.DetachedOutput = os.Getenv(outputVariable)
				if flags.DetachedOutput == "" {
					return detach(cmd, s)
				}
				_ = os.Unsetenv(outputVariable)
				// The journal has the logs, and is bounded as a file is not.
				s.console.Progress.Hide(func(e event.Event) bool { return e.Type == event.TypeLog })
			}
			s.console.Progress.ShowLogs(logOptions(cmd))
			return runmode.Run(cmd.Context(), s.runInput(), flags)
		}),
	}
	set := cmd.Flags()
	set.BoolVarP(&detached, "detach", "d", false, "return once all is ready, and leave the run in the background until \"apphost stop\"")
	set.BoolVar(&flags.NoWatch, "no-watch", false, "do not reload when a file is saved")
	set.BoolVar(&flags.InPod, "in-pod", false, "run each operator in its real pod, and send it the program at each save")
	set.StringVar(&flags.Registry, "registry", "", "push the images of pods and operands under `PREFIX`, such as registry.example.com/team")
	set.BoolVar(&flags.NoWebhooks, "no-webhooks", false, "run without the operators' webhooks")
	set.BoolVar(&flags.Webhooks, "webhooks", false, "have the cluster call this machine even if it is not a local one")
	set.BoolVar(&flags.ClusterNetwork, "cluster-network", false, "let operators reach Services and pods even if the cluster is not a local one")
	set.BoolVar(&flags.NoClusterNetwork, "no-cluster-network", false, "leave the operators' connections alone, also those to the cluster's addresses")
	set.BoolVar(&flags.AsServiceAccount, "as-service-account", false, "give each operator only the rights of its own RBAC")
	set.BoolVar(&flags.AlongsideDeployed, "alongside-deployed", false, "run although the operator is also deployed in the cluster")
	set.BoolVar(&flags.NoPodFiles, "no-pod-files", false, "do not give the operators /var/run/secrets and the other files at their pods' paths")
	set.BoolVar(&flags.NoActivity, "no-activity", false, "do not watch the operators' requests for timelines and findings")
	set.BoolVar(&flags.Strict, "strict", false, "exit with 1 if there was a finding, such as a hot loop, a panic or a missing right")
	allowBreakingFlag(cmd, &flags.AllowBreaking)
	set.StringVar(&flags.Debug, "debug", "", "run under Delve, listening on `ADDRESS` or the next free port")
	set.BoolVar(&flags.NoDashboard, "no-dashboard", false, "do not serve the dashboard or collect telemetry")
	logFlags(cmd)
	paramFlag(cmd)
	yesFlag(cmd)
	set.Lookup("debug").NoOptDefVal = "127.0.0.1:2345"
	return cmd
}

func cleanCommand(h Host) *cobra.Command {
	var flags runmode.CleanSettings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove what a killed run left, or a kept cluster",
		Long: `Clean lists what dead runs of this AppHost left in the clusters that it runs
against, asks, and removes it, webhooks first. What a live run uses, and what
somebody has applied since, stays.

A cluster that a run or a deploy has kept is only named. With --delete-cluster,
clean says what is in it, saves its data, asks, and deletes it.`,
		Example: "  apphost clean --yes\n  apphost clean --delete-cluster",
		Args:    cobra.NoArgs,
		RunE: withSession(h, func(cmd *cobra.Command, s session, _ []string) error {
			cleaned, err := runmode.Clean(cmd.Context(), s.runInput(), flags)
			if !flags.DeleteCluster {
				nameKeptClusters(cmd.Context(), s, flags.Environment)
			}
			if asJSON && cleaned != nil {
				return errors.Join(err, json.NewEncoder(results(cmd)).Encode(cleaned))
			}
			if len(cleaned) == 0 && err == nil {
				fmt.Fprintln(results(cmd), "Nothing to clean.")
			}
			printCleaned(results(cmd), cleaned)
			return err
		}),
	}
	cmd.Flags().StringVarP(&flags.Environment, "environment", "e", "", "look only in the environment `NAME`")
	cmd.Flags().BoolVar(&flags.DeleteCluster, "delete-cluster", false, "also delete the embedded, kind or k3s cluster that was kept, and all in it")
	cmd.Flags().BoolVar(&flags.All, "all", false, "include what dead runs of other AppHosts left")
	jsonFlag(cmd, &asJSON)
	yesFlag(cmd)
	return cmd
}

func printCleaned(out io.Writer, all []runmode.Cleaned) {
	for _, cleaned := range all {
		if cleaned.Environment == "" {
			fmt.Fprintf(out, "Removed %s.\n", strings.Join(cleaned.Removed, ", "))
		} else {
			fmt.Fprintf(out, "Cleaned environment %q.\n", cleaned.Environment)
		}
	}
}
