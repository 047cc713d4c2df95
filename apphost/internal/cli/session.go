package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish"
	"github.com/operatorhost/operatorhost/runmode"
)

// session is what one command hands to an engine.
type session struct {
	app        *model.App
	console    *console.Console
	connector  connector
	containers container.Runner
}

// withSession gives a command the checked declaration, and keeps secrets out of its error.
func withSession(h Host, do func(cmd *cobra.Command, s session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		app, err := h.Resolve()
		if err != nil {
			return err
		}
		user, err := newConsole(cmd, app)
		if err != nil {
			return err
		}
		s := session{app: app, console: user, connector: connector{app, user, h.Providers()}, containers: h.Containers()}
		defer user.Progress.Flush(cmd.Context())
		return user.Progress.RedactError(do(cmd, s, args))
	}
}

func (s session) runInput() *runmode.Input {
	return &runmode.Input{App: s.app, Console: s.console, Connector: s.connector, Containers: s.containers}
}

func (s session) publishInput() *publish.Input {
	return &publish.Input{App: s.app, Console: s.console, Connector: s.connector}
}

func newConsole(cmd *cobra.Command, app *model.App) (*console.Console, error) {
	given, err := givenParameters(cmd, app)
	if err != nil {
		return nil, err
	}
	yes, _ := cmd.Flags().GetBool("yes")
	reporter, dotEnv := progress.New(cmd.ErrOrStderr()), filepath.Join(app.Dir, ".env")
	for _, secret := range console.SecretValues(app.Parameters, given, dotEnv) {
		reporter.Conceal(secret)
	}
	user := console.New(console.Options{
		Progress: reporter,
		Stdin:    cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
		Yes: yes, Parameters: given, DotEnv: dotEnv,
	})
	user.HostFlags = hostFlags(cmd, app)
	return user, nil
}
