package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/mod/module"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/cmd/apphost/internal/scaffold"
	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/publish"
	"github.com/operatorhost/operatorhost/runmode"
)

// implicit is the AppHost of a project that has none, declared by flags.
type implicit struct {
	clusterFlags
	name, workload, container, chartExtras  string
	project, namespace, crds, main, ldflags string
	manifests, seeds, env, args, tags       []string
	chartValues, chartSet                   []string
	// policy is set by settle.
	policy crdlifecycle.Policy
}

// declarationFlags are those whose place an AppHost's code takes.
func (i *implicit) declarationFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	i.addTo(flags)
	flags.StringVar(&i.name, "name", "", "with no AppHost: the operator's `NAME`, in place of its folder's")
	flags.StringVar(&i.namespace, "namespace", "", "with no AppHost: the operator's namespace `NAME`")
	flags.StringVar(&i.crds, "crds", "ephemeral", "with no AppHost: a run's CRD `POLICY`: ephemeral, persistent (with --keep, the default), require or skip")
	flags.StringVar(&i.main, "main", "", "with no AppHost: the main package's `DIR` in the project")
	flags.StringArrayVar(&i.manifests, "manifests", nil, "with no AppHost: a `PATH` of the operator's manifests")
	flags.StringArrayVar(&i.chartValues, "chart-values", nil, "with no AppHost: a `FILE` of values for the project's own chart")
	flags.StringArrayVar(&i.chartSet, "chart-set", nil, "with no AppHost: `KEY=VALUE` for the project's own chart")
	flags.StringVar(&i.chartExtras, "chart-extras", "", "with no AppHost: a `DIR` of templates and README text to add to the published chart")
	flags.StringVar(&i.workload, "workload", "", "with no AppHost: the `NAME` of the operator's Deployment, StatefulSet or DaemonSet")
	flags.StringVar(&i.container, "container", "", "with no AppHost: the `NAME` of the operator's container")
	flags.StringArrayVar(&i.seeds, "seed", nil, "with no AppHost: a `PATH` of resources for a run to create once it is ready")
	flags.StringArrayVar(&i.env, "env", nil, "with no AppHost: `NAME=VALUE` for the operator")
	flags.StringArrayVar(&i.args, "arg", nil, "with no AppHost: an `ARGUMENT` for the operator")
	flags.StringSliceVar(&i.tags, "tags", nil, "with no AppHost: build `TAGS`")
	flags.StringVar(&i.ldflags, "ldflags", "", "with no AppHost: `FLAGS` for the linker")
	return flags
}

// addImplicit returns the flags, which are checked and complete by the time that a command runs.
func addImplicit(app *apphost.App, root *cobra.Command) *implicit {
	i := &implicit{}
	root.PersistentFlags().StringVar(&i.project, "project", ".", "with no AppHost: the operator's `DIR`")
	root.PersistentFlags().AddFlagSet(i.declarationFlags())
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Parent() != root || slices.Contains([]string{"envtest", "help", "version"}, cmd.Name()) {
			return nil
		}
		if err := i.settle(cmd); err != nil {
			return console.UsageError{Err: err}
		}
		if cmd.Name() != "init" {
			i.declare(cmd, app)
		}
		return nil
	}
	return i
}

// settle checks the flags, and fills in those that follow from others.
func (i *implicit) settle(cmd *cobra.Command) (err error) {
	if err := i.check(cmd); err != nil {
		return err
	}
	// Only a kept cluster can be deleted, and only a kept one can take back what was saved from it.
	i.keep = i.keep || deletesCluster(cmd)
	if i.keep && !cmd.Flags().Changed("crds") {
		i.crds = crdlifecycle.Persistent.String()
	}
	if i.policy, err = crdlifecycle.ParsePolicy(i.crds); err != nil {
		return fmt.Errorf("--crds: %w", err)
	}
	if problems := validation.IsDNS1123Label(i.namespace); i.namespace != "" && len(problems) > 0 {
		return fmt.Errorf("--namespace %q is not valid: %s", i.namespace, strings.Join(problems, "; "))
	}
	for _, assignment := range i.env {
		if name, _, found := strings.Cut(assignment, "="); !found || model.CheckEnvName(name) != nil {
			return errors.New("--env takes NAME=VALUE")
		}
	}
	if i.project, err = filepath.Abs(i.project); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(i.project); err == nil {
		i.project = resolved
	}
	return nil
}

var policies = map[crdlifecycle.Policy]func() runmode.Option{
	crdlifecycle.Ephemeral:  runmode.WithEphemeralCRDs,
	crdlifecycle.Persistent: runmode.WithPersistentCRDs,
	crdlifecycle.Require:    runmode.RequireExistingCRDs,
	crdlifecycle.Skip:       runmode.SkipCRDs,
}

func (i *implicit) declare(cmd *cobra.Command, app *apphost.App) {
	dir := i.project
	app.WithDir(dir).WithStateDir(stateDir(dir))
	switch {
	case cmd.Name() == "clean":
		cmd.PostRun = func(cmd *cobra.Command, _ []string) { i.nameOtherClusters(cmd, dir) }
	case i.inContainers():
		// Without the file, a plain clean only fails to mention the cluster.
		_ = store.WriteFile(usedFile(dir, i.cluster), nil)
	}

	name := cmp.Or(i.name, scaffold.OperatorName(dir))
	if cmd.Name() == "release" && i.name == "" {
		warnOfFolderName(cmd, dir, name)
	}
	helm := environments.Helm{ChartName: name, ReleaseName: name, Namespace: i.namespace}
	dev, chart := i.clusterFlags.declare(app)
	published := []publish.Option{publish.KeepServiceAccount()}
	if i.chartExtras != "" {
		published = append(published, publish.WithChartExtras(typedPaths([]string{i.chartExtras}, dir)[0]))
	}
	operator := app.AddOperator(name, ".").
		WithMain(i.main).
		WithManifests(typedPaths(i.manifests, dir)...).
		WithChartValues(typedPaths(i.chartValues, dir)...).
		WithChartSet(i.chartSet...).
		WithDeployment(i.workload).
		WithContainer(i.container).
		WithBuildTags(i.tags...).
		WithLDFlags(i.ldflags).
		WithArgs(i.args...).
		RunWithKubernetes(dev.WithHelm(helm), policies[i.policy](), runmode.WithSeed(typedPaths(i.seeds, dir)...)).
		PublishAsKubernetesOperator(chart.WithHelm(helm), published...)
	for _, assignment := range i.env {
		name, value, _ := strings.Cut(assignment, "=")
		operator.WithEnv(name, value)
	}
}

// warnOfFolderName speaks up where a clone was given another name than its module's, as that would end up in every artifact.
func warnOfFolderName(cmd *cobra.Command, dir, name string) {
	prefix, _, _ := module.SplitPathVersion(gobuild.ModulePath(dir))
	if usual := scaffold.OperatorName(path.Base(prefix)); gobuild.ModuleRoot(dir) == dir && usual != name {
		cmd.PrintErrf("warning: the release is named %q after its folder, and would differ in a folder named %q like its module: "+
			"settle the name with --name\n", name, usual)
	}
}

// typedPaths leaves a missing path for whoever reads it to report.
func typedPaths(paths []string, dir string) []string {
	var resolved []string
	for _, typed := range paths {
		path, _ := project.TypedPath(typed, dir)
		resolved = append(resolved, path)
	}
	return resolved
}
