package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// takeover is what adopting somebody else's installation involves. Each list holds the cluster's copies.
type takeover struct {
	// adopted become the release's. Those among them that are replaced cannot be changed in place, and are made anew.
	adopted, replaced []*manifest.Object
	// stopped are the old operator's workloads under other names, and webhooks the configurations that call only old pods.
	stopped, webhooks []*manifest.Object
	// operators are the old operator's workloads, whether adopted or stopped.
	operators []*manifest.Object
	// records are those of the other Helm releases. With them, "helm uninstall" would delete what was adopted.
	records []*manifest.Object
	// leftovers are the other objects of those releases, which stay.
	leftovers []*manifest.Object
}

// replaceable are the kinds that hold nothing that the saved copy lacks.
var replaceable = []string{"Deployment", "DaemonSet", "Job", "Service", "RoleBinding", "ClusterRoleBinding", "ConfigMap", "Secret"}

// planTakeover returns nil if there is nothing to take. It writes nothing.
func planTakeover(ctx context.Context, p *plan, r *helmrelease.Release, c *change) (*takeover, error) {
	t := &takeover{}
	var errs []error
	releases := map[helmmark.Release]bool{}
	for i, o := range c.objects {
		live := c.live[i]
		// The last revision may list an object that is not marked as its own, after a takeover that was killed or restored.
		if live == nil || (!r.Foreign && (r.Helm.ID().Owns(live) || (o.Is(manifest.CRD) && adoptable(live)))) {
			continue
		}
		if err := checkNotReissued(ctx, r, live, c.objects); err != nil {
			errs = append(errs, err)
			continue
		}
		if tool := ownership.Reconciler(live); tool != "" {
			errs = append(errs, fmt.Errorf("%s belongs to %s, which would change it back: remove it from there first, without deleting it", o, tool))
			continue
		}
		if owner := helmmark.ReleaseOf(live); owner.Name != "" {
			releases[owner] = true
		}
		t.adopted = append(t.adopted, wrap(live))
		_, err := r.Helm.DryRunUpdate(ctx, c.original(i), o, live)
		switch {
		case apierrors.IsInvalid(err) && slices.Contains(replaceable, o.GetKind()):
			t.replaced = append(t.replaced, wrap(live))
		case err != nil:
			errs = append(errs, fmt.Errorf("the cluster would refuse the change to %s: %w", o, err))
		}
	}
	if r.Foreign {
		releases[r.Helm.ID()] = true
	}
	if err := errors.Join(errs...); err != nil || len(t.adopted)+len(releases) == 0 {
		return nil, err
	}
	for _, id := range slices.SortedFunc(maps.Keys(releases), func(a, b helmmark.Release) int { return strings.Compare(a.String(), b.String()) }) {
		if err := t.addRelease(ctx, r, id, c.objects); err != nil {
			return nil, err
		}
	}
	return t, t.findOldOperator(ctx, r, p, c.objects)
}

func wrap(live *unstructured.Unstructured) *manifest.Object {
	return &manifest.Object{Unstructured: *live}
}

// addRelease notes what another release has beyond the objects of ours.
func (t *takeover) addRelease(ctx context.Context, r *helmrelease.Release, id helmmark.Release, ours []*manifest.Object) error {
	other := helm.Client{Cluster: r.Kube, Name: id.Name, Namespace: id.Namespace}
	last, err := other.Last(ctx)
	if err != nil {
		return err
	}
	if last.Busy() {
		return fmt.Errorf("the Helm %s is %s: wait until that has ended", id, last.Status)
	}
	objects, err := other.Objects(ctx, last)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if counterpart(ours, o) == nil {
			t.leftovers = append(t.leftovers, o)
		}
	}
	// A release of the same name goes on as ours, with its history.
	if id == r.Helm.ID() {
		return nil
	}
	records, err := other.Records(ctx)
	t.records = append(t.records, records...)
	return err
}

// describe has a paragraph for each thing that the takeover does.
func (t *takeover) describe() string {
	byOwner := map[string][]*manifest.Object{}
	for _, o := range t.adopted {
		byOwner[ownership.OwnerOf(o)] = append(byOwner[ownership.OwnerOf(o)], o)
	}
	var text strings.Builder
	list := func(heading string, objects []*manifest.Object) {
		if len(objects) > 0 {
			text.WriteString(heading + ":\n")
		}
		for _, o := range objects {
			text.WriteString("  " + o.String() + "\n")
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		list("This takes over from "+owner, byOwner[owner])
	}
	list("These cannot be changed in place, and are made anew", t.replaced)
	list("The old operator is scaled to 0", t.stopped)
	list("Once the release is ready, these webhooks of the old operator are removed", t.webhooks)
	list("Once the release is ready, these records are removed, since \"helm uninstall\" would delete what was taken over", t.records)
	list("These stay, and then belong to no release", slices.DeleteFunc(slices.Clone(t.leftovers), func(o *manifest.Object) bool {
		return counterpart(t.webhooks, o) != nil
	}))
	if len(t.operators) == 0 {
		text.WriteString("No workload was recognised as the old operator. If one is running, scale it to 0 first, or two will run.\n")
	}
	return text.String() + "No other custom resource is written."
}

// obsolete is what goes once the release is ready.
func (t *takeover) obsolete() []*manifest.Object { return slices.Concat(t.webhooks, t.records) }

// touched is all that must be saved first.
func (t *takeover) touched() []*manifest.Object {
	return slices.Concat(t.adopted, t.stopped, t.webhooks, t.records)
}
