package apphost

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode"
)

func (a *App) runCommand() *cobra.Command {
	var flags model.RunFlags
	return &cobra.Command{
		Use:   "run [-- COMMAND...]",
		Short: "Run the operators as local processes",
		Long: `Run builds each operator, connects to its environment, applies its CRD policy and
starts it as a local process. When it is interrupted, it stops the operators and
removes what it created, and nothing else.

With a command, it waits until all is ready, runs the command with KUBECONFIG
set, tears down, and exits with the command's code.`,
		Example: "  apphost run\n  apphost run -- go test ./test/e2e/...",
		Args: func(cmd *cobra.Command, args []string) error {
			switch dash := cmd.ArgsLenAtDash(); {
			case len(args) > 0 && dash != 0:
				return fmt.Errorf("unexpected argument %q: put -- before a command to run", args[0])
			case len(args) == 0 && dash == 0:
				return errors.New("no command follows --")
			}
			return nil
		},
		RunE: a.withApp(func(cmd *cobra.Command, app *model.App, args []string) error {
			flags.Command = args
			return runmode.Run(cmd.Context(), app, flags)
		}),
	}
}
