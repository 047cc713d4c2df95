package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/environments/k3s"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/internal/emulation"
)

// The implicit AppHost's environments. Their names are stored: the first is in a kept cluster's, and the second is the output folder's.
const runEnvironment, chartEnvironment = "dev", "chart"

const embeddedCluster = "embedded"

var clusterKinds = []string{embeddedCluster, "kind", "k3s"}

// clusterFlags choose the cluster of a project that has no AppHost.
type clusterFlags struct {
	context, cluster, kubernetes string
	keep, simulateNodes          bool
}

func (c *clusterFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&c.context, "context", "", "with no AppHost: the kubeconfig context `NAME` to run against or deploy to")
	flags.StringVar(&c.cluster, "cluster", "", "with no AppHost: the `KIND` of cluster to create: embedded (a run's default), kind or k3s")
	flags.BoolVar(&c.keep, "keep", false, "with no AppHost: keep the cluster, its CRDs and its resources between runs")
	flags.BoolVar(&c.simulateNodes, "simulate-nodes", false, "with no AppHost: have the embedded cluster's pods become ready, without running")
	flags.StringVar(&c.kubernetes, "kubernetes", "", "with no AppHost: the `VERSION` that the embedded cluster emulates, "+emulation.Range)
}

func (c *clusterFlags) inContainers() bool { return c.cluster != "" && c.cluster != embeddedCluster }

// check refuses the combinations that make no sense.
func (c *clusterFlags) check(cmd *cobra.Command) error {
	deployed, _ := cmd.Flags().GetBool("deployed")
	needsPods := deployed || slices.Contains([]string{"deploy", "destroy", "rollback"}, cmd.Name())
	switch {
	case cmd.Name() == "verify" && (c.context != "" || c.inContainers() || c.keep):
		return errors.New("verify works only in throw-away embedded clusters: leave out --context, --cluster and --keep")
	case cmd.Flags().Changed("context") && c.context == "":
		return errors.New("--context is empty: name a context, or leave the flag out")
	case cmd.Flags().Changed("cluster") && !slices.Contains(clusterKinds, c.cluster):
		return errors.New("--cluster takes embedded, kind or k3s: for a cluster in your kubeconfig, use --context")
	case c.context != "" && c.cluster != "":
		return errors.New("--cluster and --context conflict: one creates a cluster, and the other names one that is there")
	case c.context != "" && c.keep:
		return errors.New("--keep is for a cluster that apphost creates, and that of --context stays anyway: to keep the CRDs there, use --crds persistent")
	case c.context != "" && deletesCluster(cmd):
		return errors.New("--delete-cluster is for a cluster that apphost has created, and never deletes that of --context: use --cluster")
	case c.simulateNodes && (c.context != "" || c.inContainers()):
		return errors.New("--simulate-nodes is for the embedded cluster, and this one has real nodes: leave it out")
	case c.kubernetes != "" && c.context != "":
		return errors.New("--kubernetes is for the embedded cluster, and that of --context has its own version: leave it out")
	case c.kubernetes != "" && c.inContainers():
		return fmt.Errorf("--kubernetes is for the embedded cluster: choose this one's version by its image, with APPHOST_%s_IMAGE", strings.ToUpper(c.cluster))
	case needsPods && (c.cluster == embeddedCluster || c.simulateNodes || c.kubernetes != ""):
		return fmt.Errorf("%s needs a cluster that runs containers, and the embedded one runs none: use --cluster kind, --cluster k3s or --context", cmd.Name())
	case needsPods && c.keep && c.cluster == "":
		return fmt.Errorf("--keep alone means the embedded cluster, which runs no containers: give %s --cluster kind or --cluster k3s", cmd.Name())
	}
	_, err := kubernetesFlag(cmd)
	return err
}

// kubernetesFlag returns the minor version that --kubernetes names, or "" without the flag.
func kubernetesFlag(cmd *cobra.Command) (string, error) {
	flag := cmd.Flag("kubernetes")
	if !flag.Changed {
		return "", nil
	}
	version, err := emulation.Parse(flag.Value.String())
	if err != nil {
		return "", fmt.Errorf("--kubernetes: %w", err)
	}
	return version, nil
}

func deletesCluster(cmd *cobra.Command) bool {
	deletes, _ := cmd.Flags().GetBool("delete-cluster")
	return deletes
}

// declare adds the environments to run against and to deploy to.
func (c *clusterFlags) declare(app *apphost.App) (dev, chart *environments.Environment) {
	if c.context != "" {
		chart = app.AddEnvironment(chartEnvironment, kind.ForContext(c.context))
		return app.AddEnvironment(runEnvironment, kind.ForContext(c.context)), chart
	}
	own, target := c.provider(), kind.ForCurrentContext()
	if c.inContainers() {
		target = runsCluster{own}
	}
	chart = app.AddEnvironment(chartEnvironment, target)
	return app.AddEnvironment(runEnvironment, own), chart
}

func (c *clusterFlags) provider() environments.Provider {
	// Only the provider is wanted, so its environment is declared in an AppHost that never runs.
	unused := apphost.New()
	var env *environments.Environment
	switch c.cluster {
	case "kind":
		env = kind.AddCluster(unused, runEnvironment, optionIf(c.keep, kind.WithKeep())...)
	case "k3s":
		env = k3s.AddCluster(unused, runEnvironment, optionIf(c.keep, k3s.WithKeep())...)
	default:
		env = embedded.AddCluster(unused, runEnvironment, slices.Concat(
			optionIf(c.keep, embedded.WithPersistentData()),
			optionIf(c.simulateNodes, embedded.WithSimulatedNodes()),
			optionIf(c.kubernetes != "", embedded.WithKubernetesVersion(c.kubernetes)),
		)...)
	}
	return env.Provider()
}

func optionIf[T any](wanted bool, option T) []T {
	if wanted {
		return []T{option}
	}
	return nil
}

// runsCluster has a deploy use the same cluster as a run, where each environment would have its own.
type runsCluster struct{ environments.Provider }

func (r runsCluster) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	req.Name = runEnvironment
	return r.Provider.Connect(ctx, req)
}
