package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/pod"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// podKinds are what a pod needs around it, besides its configuration.
var podKinds = []schema.GroupKind{
	manifest.ServiceAccount, manifest.Role, manifest.ClusterRole, manifest.RoleBinding, manifest.ClusterRoleBinding, manifest.Service,
	{Kind: "PersistentVolumeClaim"}, {Group: "scheduling.k8s.io", Kind: "PriorityClass"}, {Group: "networking.k8s.io", Kind: "NetworkPolicy"},
}

// Pod installs an operator's real Deployment, and what that needs, under the manifests' own names.
type Pod struct {
	Webhooks *PodWebhooks

	cluster *cluster.Cluster
	report  *progress.Resource
	applied objects
	made    []ownership.Ref
}

// check refuses names that are somebody else's, as a run never changes a deployed copy.
func (p *Pod) check(ctx context.Context, v *source.Version) error {
	workload, err := v.InPod.WorkloadObject()
	if err != nil {
		return err
	}
	for _, o := range append([]*manifest.Object{workload}, p.Webhooks.configs(v)...) {
		ref, err := ownership.RefOf(ctx, p.cluster.Clients, o)
		if err != nil {
			return err
		}
		live, err := p.cluster.Clients.Get(ctx, o)
		if err != nil {
			return fmt.Errorf("looking for %s: %w", o, err)
		}
		if live != nil && !ownership.Ephemeral(ref, live) {
			return taken(p.cluster, o)
		}
	}
	return nil
}

func taken(c *cluster.Cluster, o *manifest.Object) error {
	return fmt.Errorf("--in-pod needs %s for itself, and the one in %s belongs to a deployed copy or to another run, so it stays as it is: "+
		"remove that copy, use another cluster, or run as a local process", o, c.Description)
}

// own creates or updates an object that nobody else may have.
func own(ctx context.Context, c *cluster.Cluster, o *manifest.Object, existing ownership.Existing) (ownership.Outcome, error) {
	outcome, err := ownership.Creator{Clients: c.Clients, Owner: c.Owner}.Create(ctx, o, o.GetNamespace(), existing)
	if outcome == ownership.Foreign || outcome == ownership.Shared {
		return outcome, taken(c, o)
	}
	return outcome, err
}

func (p *Pod) install(ctx context.Context, v *source.Version) error {
	var refs []ownership.Ref
	for _, o := range manifest.Select(v.InPod.Objects, podKinds...) {
		ref, err := ownership.RefOf(ctx, p.cluster.Clients, o)
		if err != nil {
			return err
		}
		refs = append(refs, ref)
		if !slices.Contains(p.made, ref) {
			p.made = append(p.made, ref)
		}
		if err := p.apply(ctx, ref, o); err != nil {
			return fmt.Errorf("%s: %w", o.Source, err)
		}
	}
	// A binding that was taken out of the manifests must stop granting.
	if _, err := p.cluster.Owner.Release(ctx, func(r ownership.Ref) bool { return slices.Contains(p.made, r) && !slices.Contains(refs, r) }); err != nil {
		return err
	}
	p.made = refs
	p.applied.keepOnly(v.InPod.Objects)
	p.nameLeftOut(v.InPod)
	return p.Webhooks.install(ctx, v)
}

func (p *Pod) apply(ctx context.Context, ref ownership.Ref, o *manifest.Object) error {
	if p.applied.compare(o) == unchanged {
		return nil
	}
	outcome, err := p.cluster.Owner.Ensure(ctx, ref, &o.Unstructured, ownership.Update)
	switch {
	case apierrors.IsNotFound(err) && ref.Namespace != "":
		// The missing namespace has been named in a warning.
		return nil
	case err != nil:
		return err
	case outcome == ownership.Foreign || outcome == ownership.Shared:
		p.report.WarnOnce(fmt.Sprintf("its pod uses the cluster's %s as it is, since that is not this run's alone", o))
	}
	p.applied.remember(o)
	return nil
}

func (s *objects) keepOnly(all []*manifest.Object) {
	maps.DeleteFunc(s.applied, func(key string, _ *manifest.Object) bool {
		return !slices.ContainsFunc(all, func(o *manifest.Object) bool { return keyOf(o) == key })
	})
}

func (p *Pod) nameLeftOut(operator *project.Project) {
	handled := append([]schema.GroupKind{
		manifest.CRD, manifest.Namespace, manifest.ConfigMap, manifest.Secret, manifest.MutatingWebhooks, manifest.ValidatingWebhooks,
	}, podKinds...)
	var names []string
	for _, o := range operator.Objects {
		if kind := o.GroupKind(); !slices.Contains(handled, kind) && kind.Group != manifest.Certificate.Group {
			names = append(names, o.String())
		}
	}
	if len(names) > 0 {
		p.report.WarnOnce("a run in a pod does not install " + strings.Join(names, ", ") + ": if it needs those, deploy it")
	}
}

// Start applies the Deployment, and returns once the operator's container runs. The pod stays unless its template or configuration has changed.
func (p *Pod) Start(ctx context.Context, v *source.Version) (*pod.Container, error) {
	wanted := v.InPod.Clone()
	p.Webhooks.mount(v, wanted)
	// A kubelet takes a minute to refresh mounted files, and never refreshes variables.
	if err := pod.Stamp(wanted.Deployment, p.cluster.Owner.ID(), v.Config()); err != nil {
		return nil, err
	}
	workload, err := wanted.WorkloadObject()
	if err != nil {
		return nil, err
	}
	delete(workload.Object, "status")
	if _, err := own(ctx, p.cluster, workload, ownership.Update); err != nil {
		return nil, err
	}
	container, err := pod.Await(ctx, p.cluster.Clients, wanted.Deployment, wanted.Container().Name)
	if err != nil {
		return nil, err
	}
	p.Webhooks.pod = container.Pod()
	return container, nil
}

// leftByOwnRun reports whether a workload is the pod of an earlier run of this AppHost, which this run takes over.
func leftByOwnRun(c *cluster.Cluster, o metav1.Object) bool {
	var mark metav1.ObjectMeta
	c.Owner.Mark(&mark)
	for key, value := range mark.Labels {
		if o.GetLabels()[key] != value {
			return false
		}
	}
	return true
}
