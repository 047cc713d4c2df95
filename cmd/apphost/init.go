package main

import (
	"context"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/cmd/apphost/internal/scaffold"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/hostfiles"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func initCommand(flags *implicit) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write an AppHost for the project",
		Long: `Init writes apphost/main.go and its go.mod, for the project in the current folder
or in --project. To put them elsewhere, use --apphost. It has git ignore .env and
the folders that publish and release write.

The AppHost starts out running on an embedded cluster, and deploying to a kind
cluster of its own. The flags for projects with no AppHost are carried over into
its code, which takes their place from then on.`,
		Example: "  apphost init\n  apphost init --seed config/samples --cluster kind",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := appHostFolder(cmd, flags.project)
			if err != nil {
				return err
			}
			if problems := validation.IsDNS1123Label(flags.name); flags.name != "" && len(problems) > 0 {
				return console.UsageError{Err: fmt.Errorf("--name %q is not valid: %s", flags.name, strings.Join(problems, "; "))}
			}
			if err := scaffold.Write(dir, flags.project, asCode(flags)); err != nil {
				return err
			}
			report := progress.New(cmd.ErrOrStderr())
			if err := makeCommittable(dir, flags.project, report); err != nil {
				return err
			}
			warnOfLimits(dir, flags, report)
			if err := scaffold.UnpackIfUsed(cmd.Context(), dir, report); err != nil {
				return err
			}
			if err := tidy(cmd.Context(), dir, report); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Next: apphost run\n", filepath.Join(dir, "main.go"))
			return err
		},
	}
}

func appHostFolder(cmd *cobra.Command, project string) (string, error) {
	dir, _ := cmd.Flags().GetString("apphost")
	if dir == "" {
		return filepath.Join(project, "apphost"), nil
	}
	dir, err := filepath.Abs(dir)
	// The path from it to the project must hold wherever links lead.
	if parent, linkErr := filepath.EvalSymlinks(filepath.Dir(dir)); linkErr == nil {
		dir = filepath.Join(parent, filepath.Base(dir))
	}
	return dir, err
}

func makeCommittable(dir, project string, report *progress.Reporter) error {
	mends, err := hostfiles.Mends(dir, project)
	if err != nil {
		return err
	}
	for _, m := range mends {
		if err := m.Apply(); err != nil {
			return fmt.Errorf("%w: the AppHost is written, and \"apphost doctor --fix\" does the rest", err)
		}
		if filepath.Dir(m.Path) != dir {
			report.Infof("Changed %s to %s", m.Path, m.Change)
		}
	}
	return nil
}

// warnOfLimits names what the new AppHost cannot take over, and the projects whose tools it can still disturb.
func warnOfLimits(dir string, flags *implicit, report *progress.Reporter) {
	if len(flags.env) > 0 {
		report.Warnf("the values of --env are now in main.go: before you commit it, replace any secret with a parameter")
	}
	if flags.keep {
		report.Warnf("the AppHost keeps a cluster of its own, which starts empty: that of earlier runs stays, and --project %s reaches it", flags.project)
	}
	root := gobuild.ModuleRoot(flags.project)
	if !strings.HasPrefix(dir, root+string(filepath.Separator)) {
		return
	}
	if needed, has := gobuild.GoVersion(dir), gobuild.GoVersion(root); version.Compare(version.Lang(has), version.Lang(needed)) < 0 {
		report.Warnf("controller-gen reads the AppHost's go.mod, which needs %s where the project needs %s: "+
			"a build that cannot fetch a newer Go, as with GOTOOLCHAIN=local, must be given one", version.Lang(needed), has)
	}
	if _, err := os.Stat(filepath.Join(root, "vendor", "modules.txt")); err == nil {
		report.Warnf("if your Makefile sets -mod=vendor for controller-gen, that fails in the AppHost's module: leave the flag out, as it is the default")
	}
}

// tidy returns an error only if it is interrupted. Offline it fails, and the go.mod, which then requires more than it needs, still builds.
func tidy(ctx context.Context, dir string, report *progress.Reporter) error {
	step := report.Step("Tidying the AppHost's go.mod")
	_, err := gobuild.Go(ctx, dir, []string{"GOWORK=off"}, "mod", "tidy")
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
