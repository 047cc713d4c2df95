// Package helmrelease finds an environment's Helm release in its cluster, for deploy and destroy.
package helmrelease

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/format"
	"github.com/operatorhost/operatorhost/publish/internal/ledger"
)

// Connector reaches the clusters of an AppHost's environments.
type Connector interface {
	// Provider returns an environment's provider, for its optional interfaces.
	Provider(environment string) environments.Provider
	// Request is what an environment's provider is told. Its Confirm gives up when ctx ends.
	Request(ctx context.Context, environment string, purpose environments.Purpose) environments.Request
	// Connect reaches the cluster that req names, and says through req.Progress which one it is. The cluster's Close is not nil.
	Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error)
}

// Location says where a release is, or would be.
type Location struct {
	Environment string `json:"environment"`
	Cluster     string `json:"cluster,omitempty"`
	Release     string `json:"release"`
	Namespace   string `json:"namespace"`
	// NoCluster says that the environment has none yet.
	NoCluster bool `json:"-"`
}

// Locate returns the location of a chart's release in an environment that has no cluster.
func Locate(c format.Chart, namespace string) Location {
	return Location{Environment: c.Environment, Release: c.Helm.ReleaseName, Namespace: namespace, NoCluster: true}
}

// Describe names the release and its cluster in a message.
func (l Location) Describe() string {
	return fmt.Sprintf("release %q in namespace %s of %s", l.Release, l.Namespace, l.Cluster)
}

// Release is a connection to the cluster of a release, which need not be installed.
type Release struct {
	Location Location
	Cluster  *environments.Cluster
	Kube     *kube.Clients
	Helm     helm.Client
	// Last is the newest revision at the time of connecting, or nil.
	Last *helm.Revision
	// Foreign says that Last was made from another chart.
	Foreign bool

	progress *environments.Progress
}

// Saved is where the objects of the release's cluster go before a command deletes or prunes them.
func (r *Release) Saved(app *model.App, user *console.Console) backup.Store {
	return backup.Store{
		StateDir: app.StateDir, HostFlags: user.HostFlags, Progress: user.Progress, Clients: r.Kube,
		Environment: r.Location.Environment, Cluster: r.Location.Cluster, DeployTarget: true,
	}
}

// Connect finds the release. It refuses one that was made from another chart, unless that is to be taken over. The caller closes it.
func Connect(ctx context.Context, connector Connector, req environments.Request, c format.Chart, namespace string, takeOver bool) (*Release, error) {
	req.DeployTarget = true
	cluster, err := connector.Connect(ctx, req)
	if err != nil {
		return nil, err
	}
	r := &Release{Location: Locate(c, namespace), Cluster: cluster, progress: req.Progress}
	r.Location.Cluster, r.Location.NoCluster = cluster.Description, false
	err = r.open(ctx)
	if err == nil && r.Last.Installed() {
		r.Foreign = r.Last.Chart != c.Helm.ChartName || r.Last.ChartAnnotations[chart.FormatAnnotation] == ""
		if !r.Foreign || !takeOver {
			err = r.checkChart(c.Helm.ChartName)
		}
	}
	if err != nil {
		r.Close(ctx)
		return nil, err
	}
	return r, nil
}

func (r *Release) open(ctx context.Context) error {
	config, err := r.Cluster.RESTConfig()
	if err != nil {
		return err
	}
	if r.Kube, err = kube.NewClients(config); err != nil {
		return err
	}
	r.Helm = helm.Client{Cluster: r.Kube, Name: r.Location.Release, Namespace: r.Location.Namespace}
	r.Last, err = r.Helm.Last(ctx)
	return err
}

func (r *Release) checkChart(name string) error {
	const remedy = "so it is left alone: set another Helm.ReleaseName, or adopt it with deploy --take-ownership"
	version := r.Last.ChartAnnotations[chart.FormatAnnotation]
	switch {
	case r.Last.Chart != name:
		return fmt.Errorf("%s was made from another chart, %q and not %q, %s", r, r.Last.Chart, name, remedy)
	case version == "":
		return fmt.Errorf("%s was made from another chart, which is also named %q but was not written by publish, %s", r, name, remedy)
	case version != chart.Format:
		return fmt.Errorf("%s has chart format %s, and this AppHost writes format %s: use the version of the AppHost that deployed it",
			r, version, chart.Format)
	}
	return nil
}

// Entry is what the ledger needs to know the release again.
func (r *Release) Entry(ctx context.Context) (ledger.Entry, error) {
	entry := ledger.Entry{
		Cluster: r.Cluster.Description, Context: r.Cluster.Kubeconfig.CurrentContext, Server: r.Kube.Config.Host,
		Release: r.Location.Release, Namespace: r.Location.Namespace,
	}
	system, err := r.Kube.Typed.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err == nil {
		entry.UID = string(system.UID)
	} else if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return entry, fmt.Errorf("identifying %s: %w", r.Cluster.Description, err)
	}
	return entry, nil
}

// Close disconnects. It does nothing to a nil Release.
func (r *Release) Close(ctx context.Context) {
	if r == nil {
		return
	}
	if err := r.Cluster.Close(context.WithoutCancel(ctx)); err != nil {
		r.progress.Warnf("disconnecting from %s: %v", r.Cluster.Description, err)
	}
}

func (r *Release) String() string { return r.Location.Describe() }
