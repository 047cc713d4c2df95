package apphost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/control"
)

const pollInterval = 25 * time.Millisecond

// findRun needs only the AppHost's folder, so it works whatever has happened to the declaration since the run began.
func (a *App) findRun() (*control.Client, error) {
	dir, err := a.folder()
	if err != nil {
		return nil, err
	}
	return control.Find(a.id(dir))
}

// withRun gives a command the running AppHost, and its one optional argument.
func (a *App) withRun(do func(cmd *cobra.Command, run *control.Client, name string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		run, err := a.findRun()
		if err != nil {
			return err
		}
		return do(cmd, run, strings.Join(args, ""))
	}
}

func (a *App) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status", Short: "Show the state of the running AppHost", Args: cobra.NoArgs,
		RunE: a.withRun(func(cmd *cobra.Command, run *control.Client, _ string) error {
			status, err := run.Status(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(status)
			}
			return printStatus(cmd.OutOrStdout(), status)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printStatus(out io.Writer, status control.Status) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tENVIRONMENT\tPID\tRESTARTS\tNOTE")
	for _, r := range status.Resources {
		pid := "-"
		if r.PID != 0 {
			pid = strconv.Itoa(r.PID)
		}
		note, _, _ := strings.Cut(r.Message, "\n")
		if note == "" && r.Debugger != "" {
			note = "debugger on " + r.Debugger
		}
		for _, e := range r.Endpoints {
			note = strings.TrimSpace(note + " " + e.URL)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\n", r.Name, r.State, r.Environment, pid, r.Restarts, note)
	}
	for _, env := range status.Environments {
		fmt.Fprintf(table, "Environment %q is %s\n", env.Name, env.Cluster)
	}
	if status.Dashboard != "" {
		fmt.Fprintln(table, "Dashboard:", status.Dashboard)
	}
	return table.Flush()
}

func (a *App) logsCommand() *cobra.Command {
	var follow, asJSON bool
	cmd := &cobra.Command{
		Use: "logs [NAME]", Short: "Print the recent output of the running operators", Args: cobra.MaximumNArgs(1),
		RunE: a.withRun(func(cmd *cobra.Command, run *control.Client, name string) error {
			return run.Logs(cmd.Context(), name, follow, func(line control.Line) error {
				if asJSON {
					return json.NewEncoder(cmd.OutOrStdout()).Encode(line)
				}
				if name == "" {
					line.Text = "[" + line.Source + "] " + line.Text
				}
				_, err := fmt.Fprintln(cmd.OutOrStdout(), line.Text)
				return err
			})
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run ends")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *App) restartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restart [NAME]", Short: "Rebuild and restart an operator, or all; also starts one that is waiting", Args: cobra.MaximumNArgs(1),
		RunE: a.withRun(func(cmd *cobra.Command, run *control.Client, name string) error {
			return run.Restart(cmd.Context(), name)
		}),
	}
}

func (a *App) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop [NAME]", Short: "End the run and wait for its teardown, or stop one operator", Args: cobra.MaximumNArgs(1),
		RunE: a.withRun(func(cmd *cobra.Command, run *control.Client, name string) error {
			// A run may end before its answer is out.
			if err := run.Stop(cmd.Context(), name); name != "" || (err != nil && !errors.Is(err, control.ErrNotRunning)) {
				return err
			}
			return wait.PollUntilContextCancel(cmd.Context(), pollInterval, true, func(context.Context) (bool, error) { return run.Ended() })
		}),
	}
}

func (a *App) kubeconfigCommand() *cobra.Command {
	var onlyPath bool
	cmd := &cobra.Command{
		Use: "kubeconfig [ENVIRONMENT]", Short: "Print a kubeconfig for the running AppHost's clusters", Args: cobra.MaximumNArgs(1),
		Example: `  export KUBECONFIG="$(apphost kubeconfig --path)"`,
		RunE: a.withRun(func(cmd *cobra.Command, run *control.Client, name string) error {
			status, err := run.Status(cmd.Context())
			switch {
			case err != nil:
				return err
			case status.Kubeconfig == "":
				return errors.New(`the run is still starting: "apphost wait" returns when it is ready`)
			case onlyPath && name != "":
				return usageError(cmd, errors.New("the file has a context for every environment: choose one with kubectl's --context"))
			case onlyPath:
				_, err := fmt.Fprintln(cmd.OutOrStdout(), status.Kubeconfig)
				return err
			}
			return printKubeconfig(cmd.OutOrStdout(), status.Kubeconfig, name)
		}),
	}
	cmd.Flags().BoolVar(&onlyPath, "path", false, "print the path of the run's own file, which goes when the run ends")
	return cmd
}

func printKubeconfig(out io.Writer, path, environment string) error {
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return err
	}
	if environment != "" {
		config.CurrentContext = environment
		if clientcmdapi.MinifyConfig(config) != nil {
			return fmt.Errorf("the run uses no environment %q: \"apphost status\" lists those that it does", environment)
		}
	}
	data, err := clientcmd.Write(*config)
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}
