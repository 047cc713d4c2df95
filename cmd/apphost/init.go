package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/operatorhost/operatorhost/cmd/apphost/internal/scaffold"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write an AppHost for the project",
		Long: `Init writes apphost/main.go and its go.mod, for the project in the current folder
or in --project. To put them elsewhere, use --apphost. The AppHost starts out
running on an embedded cluster, and deploying to a kind cluster of its own. From
then on, its code takes the place of the flags for projects with no AppHost.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if name := declarationFlag(cmd); name != "" {
				return console.UsageError{Err: fmt.Errorf("init does not take --%s: run it without, "+
					"and in the main.go that it writes, use %s", name, declare.Options[name])}
			}
			project, _ := cmd.Flags().GetString("project")
			dir, _ := cmd.Flags().GetString("apphost")
			if dir == "" {
				dir = filepath.Join(project, "apphost")
			}
			if err := scaffold.Write(dir, project); err != nil {
				return err
			}
			report := progress.New(cmd.ErrOrStderr())
			if err := scaffold.UnpackIfUsed(cmd.Context(), dir, report); err != nil {
				return err
			}
			if err := tidy(cmd.Context(), dir, report); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Next: apphost run\n", filepath.Join(dir, "main.go"))
			return err
		},
	}
}

// declarationFlag returns the first of the declarationFlags that was given, or "".
func declarationFlag(cmd *cobra.Command) (name string) {
	flags := new(implicit).declarationFlags()
	flags.SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		if name == "" && cmd.Flags().Changed(flag.Name) {
			name = flag.Name
		}
	})
	return name
}

// tidy returns an error only if it is interrupted. Offline it fails, and the go.mod, which then requires more than it needs, still builds.
func tidy(ctx context.Context, dir string, report *progress.Reporter) error {
	step := report.Step("Tidying the AppHost's go.mod")
	dir, err := filepath.Abs(dir)
	if err == nil {
		_, err = gobuild.Go(ctx, dir, []string{"GOWORK=off"}, "mod", "tidy")
	}
	if step.Done(err) == nil {
		return nil
	}
	const advice = `The AppHost works as it is. Run "go mod tidy" there before you commit it.`
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted after writing %s: %w\n%s", dir, err, advice)
	}
	report.Warnf("%v\n%s", err, advice)
	return nil
}
