package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/control"
)

func kubeconfigCommand(h Host) *cobra.Command {
	var onlyPath bool
	cmd := &cobra.Command{
		Use: "kubeconfig [ENVIRONMENT]", Short: "Print a kubeconfig for the running AppHost's clusters", Args: cobra.MaximumNArgs(1),
		Example: `  export KUBECONFIG="$(apphost kubeconfig --path)"`,
		RunE: withRun(h, func(cmd *cobra.Command, run *control.Client, name string) error {
			status, err := run.Status(cmd.Context())
			switch {
			case err != nil:
				return err
			case status.Kubeconfig == "":
				return errors.New(`the run is still starting: "apphost wait" returns when it is ready`)
			case onlyPath && name != "":
				return usageError(cmd, errors.New("the file has a context for every environment: choose one with kubectl's --context"))
			case onlyPath:
				_, err := fmt.Fprintln(results(cmd), status.Kubeconfig)
				return err
			}
			return printKubeconfig(results(cmd), status.Kubeconfig, name)
		}),
	}
	ofRun := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// With no AppHost, the flag names a cluster that may be there without a run.
		if err := ofRun(cmd, args); onlyPath || !cmd.Flags().Changed("cluster") || !errors.Is(err, control.ErrNotRunning) {
			return err
		}
		return withSession(h, printKeptKubeconfig)(cmd, args)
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
