package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/cmd/apphost/internal/scaffold"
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
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Next: apphost run\n", filepath.Join(dir, "main.go"))
			return err
		},
	}
}
