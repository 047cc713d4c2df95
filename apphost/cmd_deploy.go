package apphost

import (
	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish"
)

func environmentFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "environment", "e", "", "the environment's `NAME`; required when there are several publish targets")
}

func (a *App) deployCommand() *cobra.Command {
	var flags model.DeployFlags
	cmd := &cobra.Command{
		Use:   "deploy",
		Short: "Build the images and install the chart",
		Long: `Deploy builds each operator's image without Docker, delivers it to the
environment, installs or upgrades the chart that publish writes, and waits until
it is ready.`,
		Example: "  apphost deploy -e prod",
		Args:    cobra.NoArgs,
		RunE: a.withApp(func(cmd *cobra.Command, app *model.App, _ []string) error {
			return publish.Deploy(cmd.Context(), app, flags)
		}),
	}
	environmentFlag(cmd, &flags.Environment)
	jsonFlag(cmd, &flags.JSON)
	return cmd
}

func (a *App) destroyCommand() *cobra.Command {
	var flags model.DestroyFlags
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Uninstall the release, keeping CRDs",
		Long: `Destroy lists what the environment's release holds, asks, and uninstalls it.
CRDs and the resources stored in them stay, as does the cluster.`,
		Example: "  apphost destroy -e prod --yes",
		Args:    cobra.NoArgs,
		RunE: a.withApp(func(cmd *cobra.Command, app *model.App, _ []string) error {
			return publish.Destroy(cmd.Context(), app, flags)
		}),
	}
	environmentFlag(cmd, &flags.Environment)
	jsonFlag(cmd, &flags.JSON)
	yesFlag(cmd)
	return cmd
}
