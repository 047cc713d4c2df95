package publish

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/publish/internal/chart"
	"github.com/operatorhost/operatorhost/publish/internal/ledger"
)

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// release is a target's Helm release in a cluster, whether or not it is installed.
type release struct {
	helm.Client
	app     *Input
	target  *target
	cluster *environments.Cluster
	kube    kubernetes.Interface
	dynamic dynamic.Interface
	// last is nil when there is no record of the release.
	last *helm.Release
}

// connect finds the release, and refuses one that is not ours. The caller closes it.
func (t *target) connect(ctx context.Context, app *Input, purpose environments.Purpose, namespace string) (*release, error) {
	req := t.request(ctx, app, purpose)
	req.Progress = (*environments.Progress)(app.Progress)
	cluster, err := app.Connector.Connect(ctx, req)
	if err != nil {
		return nil, err
	}
	r := &release{Client: helm.Client{Name: t.releaseName(), Namespace: namespace}, app: app, target: t, cluster: cluster}
	if err := r.open(ctx); err != nil {
		r.close(ctx)
		return nil, err
	}
	return r, nil
}

func (r *release) open(ctx context.Context) (err error) {
	config, err := r.cluster.RESTConfig()
	if err != nil {
		return err
	}
	if r.Cluster, err = kube.NewClients(config); err != nil {
		return err
	}
	r.kube, r.dynamic = r.Cluster.Typed, r.Cluster.Dynamic
	if r.last, err = r.Last(ctx); err != nil || !r.installed() {
		return err
	}
	const remedy = "set another Helm.ReleaseName, or remove that release with helm uninstall"
	switch format := r.last.ChartAnnotations[chart.FormatAnnotation]; {
	case r.last.Chart != r.target.chartName():
		return fmt.Errorf("%s was made from another chart, %q and not %q, so it is left alone: %s", r, r.last.Chart, r.target.chartName(), remedy)
	case format == "":
		return fmt.Errorf("%s was made from another chart, which is also named %q but was not written by publish, so it is left alone: %s", r, r.last.Chart, remedy)
	case format != chart.Format:
		return fmt.Errorf("%s has chart format %s, and this AppHost writes format %s: use the version of the AppHost that deployed it", r, format, chart.Format)
	}
	return nil
}

func (r *release) installed() bool { return r.last.Installed() }

// entry is what destroy needs to know the release again.
func (r *release) entry(ctx context.Context) (ledger.Entry, error) {
	entry := ledger.Entry{
		Cluster: r.cluster.Description, Context: r.cluster.Kubeconfig.CurrentContext, Server: r.Cluster.Config.Host,
		Release: r.Name, Namespace: r.Namespace,
	}
	system, err := r.kube.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err == nil {
		entry.UID = string(system.UID)
	} else if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return entry, fmt.Errorf("identifying %s: %w", r.cluster.Description, err)
	}
	return entry, nil
}

func (r *release) ledger() ledger.Ledger { return ledger.For(r.app.StateDir, r.target.name) }

func (r *release) close(ctx context.Context) {
	if err := r.cluster.Close(context.WithoutCancel(ctx)); err != nil {
		r.app.Progress.Warnf("disconnecting from %s: %v", r.cluster.Description, err)
	}
}

func (r *release) String() string {
	return fmt.Sprintf("release %q in namespace %s of %s", r.Name, r.Namespace, r.cluster.Description)
}

// located starts the result of deploy and of destroy.
type located struct {
	Environment string `json:"environment"`
	Cluster     string `json:"cluster,omitempty"`
	Release     string `json:"release"`
	Namespace   string `json:"namespace"`
}

func (r *release) locate() located {
	return located{Environment: r.target.name, Cluster: r.cluster.Description, Release: r.Name, Namespace: r.Namespace}
}
