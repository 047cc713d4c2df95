package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/cmd/apphost/internal/scaffold"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write an AppHost for the project",
		Long: `Init writes apphost/main.go and its go.mod, for the project in the current folder
or in --project. The AppHost starts out doing what the implicit one does. To put
it elsewhere, use --apphost.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, _ := cmd.Flags().GetString("project")
			dir, _ := cmd.Flags().GetString("apphost")
			if dir == "" {
				dir = filepath.Join(project, "apphost")
			}
			if err := scaffold.Write(dir, project); err != nil {
				return err
			}
			tidy(cmd.Context(), dir, progress.New(cmd.ErrOrStderr()))
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Next: apphost run\n", filepath.Join(dir, "main.go"))
			return err
		},
	}
}

// tidy may fail, as it does offline: the go.mod then requires more than it needs, and builds all the same.
func tidy(ctx context.Context, dir string, report *progress.Reporter) {
	step := report.Step("Tidying the AppHost's go.mod")
	dir, err := filepath.Abs(dir)
	if err == nil {
		_, err = gobuild.Go(ctx, dir, []string{"GOWORK=off"}, "mod", "tidy")
	}
	if step.Done(err) != nil {
		report.Warnf("%v\nThe AppHost works as it is. Run \"go mod tidy\" there before you commit it.", err)
	}
}
