// Command apphost runs, publishes and deploys Go Kubernetes operators. It builds
// and becomes the project's AppHost, or acts as the implicit one where there is none.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/apphost"
)

func main() {
	line := scan(os.Args[1:])
	dir, err := line.appHost()
	if err == nil && dir != "" && line.needsAppHost(dir) {
		err = launch(dir, line.rest)
		if line.asksAboutCommands() {
			fmt.Fprintln(os.Stderr, "warning: the AppHost's own commands are left out:", err)
			err = nil
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(apphost.ExitCode(err))
	}
	builtIn(dir).Run()
}

// builtIn is the implicit AppHost, or with the folder of a user's, one for the commands that need no declaration.
func builtIn(dir string) *apphost.App {
	app := apphost.New().WithDir(dir)
	return app.WithCommands(func(root *cobra.Command) {
		root.Long = root.Short + `.

The AppHost is the one in --apphost, in the current folder or in its apphost/.
With none, the project in the current folder or in --project is the one operator.`
		root.PersistentFlags().String("apphost", "", "the AppHost's `DIR`")
		// Init never has a user's AppHost, and so always has the flags.
		var flags *implicit
		if dir == "" {
			flags = addImplicit(app, root)
		}
		root.AddCommand(initCommand(flags), envtestCommand())
	})
}
