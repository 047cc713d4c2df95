package apphost

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish"
)

func (a *App) publishCommand() *cobra.Command {
	var flags model.PublishFlags
	cmd := &cobra.Command{
		Use:   "publish",
		Short: "Write Helm charts and plain YAML",
		Long: `Publish writes DIR/<environment>/, a chart, for each environment that operators
are published to, and DIR/<operator>/ for each operator published as plain YAML.
It needs no cluster and no Docker, and replaces only folders that it wrote.`,
		Example: "  apphost publish -o dist",
		Args:    cobra.NoArgs,
		RunE: a.withApp(func(cmd *cobra.Command, app *model.App, _ []string) (err error) {
			if flags.Output == "" {
				return usageError(cmd, errors.New("--output is empty"))
			}
			if flags.Output, err = filepath.Abs(flags.Output); err != nil {
				return err
			}
			return publish.Write(cmd.Context(), app, flags)
		}),
	}
	cmd.Flags().StringVarP(&flags.Output, "output", "o", "apphost-output", "the `DIR` to write into")
	cmd.Flags().StringVarP(&flags.Environment, "environment", "e", "", "write only the chart of the environment `NAME`")
	jsonFlag(cmd, &flags.JSON)
	return cmd
}
