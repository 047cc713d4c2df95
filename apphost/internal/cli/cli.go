// Package cli is an AppHost's command line: the commands, their flags, and the printing of results.
package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// Host is what the commands need of an AppHost. It has functions, since a command's PreRun may still declare things.
type Host struct {
	// Resolve checks the declaration and returns it as data. ResolveIn does so with another state folder.
	Resolve   func() (*model.App, error)
	ResolveIn func(stateDir string) (*model.App, error)
	// RunID is what the AppHost's runs are found by.
	RunID func() (string, error)
	// Providers is by the name of the environment.
	Providers func() map[string]environments.Provider
	// Containers is nil for an AppHost that declares none.
	Containers func() container.Runner
	// OwnsProcess says that the command line is this process's own, and not that of a test.
	OwnsProcess bool
	// Customize is the AppHost's own changes to the commands.
	Customize []func(root *cobra.Command)
}

// New returns the root command.
func New(h Host) *cobra.Command {
	root := &cobra.Command{
		Use:   "apphost",
		Short: "Run, publish and deploy Go Kubernetes operators",
		// With a function to run, an unknown command reaches Args and counts as a usage error.
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,

		SuggestionsMinimumDistance: 2,
	}
	root.Args = unknownCommand
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(runCommand(h), publishCommand(h), deployCommand(h), destroyCommand(h), doctorCommand(h), versionCommand())
	root.AddCommand(cleanCommand(h), orDeployed(h, statusCommand(h), deployedStatus), orDeployed(h, logsCommand(h), deployedLogs))
	root.AddCommand(eventsCommand(h), waitCommand(h), restartCommand(h), stopCommand(h), restoreCommand(h), explainCommand(h))
	root.AddCommand(orDeployed(h, kubeconfigCommand(h), deployedKubeconfig), rollbackCommand(h), releaseCommand(h))
	root.AddCommand(describeCommand(h), findingsCommand(h), verifyCommand(h))
	for _, customize := range h.Customize {
		customize(root)
	}
	root.InitDefaultCompletionCmd()
	markUsageErrors(root)
	return root
}

// results is a command's standard output. It does not keep the command from heeding a signal when nothing reads it.
func results(cmd *cobra.Command) io.Writer {
	return progress.Interruptible(cmd.Context(), cmd.OutOrStdout())
}

func jsonFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "json", false, "print the result as JSON")
}

func yesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolP("yes", "y", false, "do not ask")
}
