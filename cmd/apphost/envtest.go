package main

import (
	"errors"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/operatorhost/operatorhost/cmd/apphost/internal/envtest"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/emulation"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func envtestCommand() *cobra.Command {
	var settings envtest.Settings
	var printEnv bool
	cmd := &cobra.Command{
		Use:   "envtest -- COMMAND...",
		Short: "Run an envtest suite, unchanged, on the embedded control plane",
		Long: `Envtest runs a command with variables that make controller-runtime's envtest start
the embedded control plane in place of etcd and kube-apiserver. Each Start gets a
cluster of its own, with the suite's flags, which ends with the test's process.
It exits with the command's code, and needs no AppHost.`,
		Example: `  apphost envtest -- make test
  apphost envtest --controllers --kubernetes 1.34 -- go test ./...
  apphost envtest --print-env > .env.test`,
		Args: func(cmd *cobra.Command, args []string) (err error) {
			switch name := inheritedFlag(cmd); {
			case name != "":
				return fmt.Errorf("envtest does not take --%s: the suite sets up its own cluster, and the command runs in the current folder", name)
			case printEnv && len(args) > 0:
				return errors.New("--print-env runs no command: leave out one of the two")
			case !printEnv && (len(args) == 0 || cmd.ArgsLenAtDash() != 0):
				return errors.New(`put the command after --, as in "apphost envtest -- make test"`)
			}
			settings.Kubernetes, err = kubernetesFlag(cmd)
			return err
		},
		RunE: func(cmd *cobra.Command, command []string) error {
			report := progress.New(cmd.ErrOrStderr())
			if !printEnv {
				user := console.New(console.Options{Progress: report, Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()})
				return envtest.Run(cmd.Context(), settings, command, user)
			}
			env, err := envtest.Install(cmd.Context(), settings, report)
			for _, assignment := range env {
				name, value, _ := strings.Cut(assignment, "=")
				fmt.Fprintf(cmd.OutOrStdout(), "%s=%s\n", name, shellescape.Quote(value))
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&settings.Controllers, "controllers", false, "also collect garbage and finish the deletion of namespaces")
	flags.BoolVar(&settings.SimulateNodes, "simulate-nodes", false, "also have pods become ready, without running; implies --controllers")
	flags.String("kubernetes", "", "the `VERSION` to emulate, "+emulation.Range)
	flags.BoolVar(&printEnv, "print-env", false, "print the variables, for an IDE, and run nothing")
	return cmd
}

// inheritedFlag returns one of the flags of every command that was given, or "".
func inheritedFlag(cmd *cobra.Command) (name string) {
	cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}
