package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// checked is a change that the cluster is known to have room for.
type checked struct {
	change  helm.Change
	objects []*manifest.Object
	// live holds the cluster's copy of each object that exists.
	live map[*manifest.Object]*unstructured.Unstructured
	// previous are the objects of the last revision.
	previous []*manifest.Object
}

// check writes nothing.
func (d *deployment) check(ctx context.Context, r *release, to route) (*checked, error) {
	values, err := d.values(r, to)
	if err != nil {
		return nil, err
	}
	c := &checked{change: helm.Change{Chart: d.chart.Files, Values: values, From: r.last, Timeout: d.flags.Timeout}}
	step := d.app.Progress.Step("Checking the chart against the cluster")
	if err = c.observe(ctx, r); err == nil {
		err = c.judge(ctx, r)
	}
	if step.Done(err) != nil {
		return nil, fmt.Errorf("%s cannot be deployed, %s: %w%s", r, d.unchanged(), err, advice(err))
	}
	return c, nil
}

func (c *checked) observe(ctx context.Context, r *release) error {
	var err error
	if c.objects, err = r.DryRun(ctx, c.change); err != nil {
		return err
	}
	if c.previous, err = r.Objects(ctx, r.last); err != nil {
		return err
	}
	found := make([]*unstructured.Unstructured, len(c.objects))
	var group errgroup.Group
	group.SetLimit(16)
	for i, o := range c.objects {
		group.Go(func() (err error) {
			found[i], err = r.Cluster.Get(ctx, o)
			return err
		})
	}
	err = group.Wait()
	c.live = map[*manifest.Object]*unstructured.Unstructured{}
	for i, o := range c.objects {
		c.live[o] = found[i]
	}
	return err
}

// judge reports every obstacle at once.
func (c *checked) judge(ctx context.Context, r *release) error {
	var obstacles []error
	for _, o := range c.objects {
		switch live := c.live[o]; {
		case live == nil:
		case o.Is(manifest.CRD):
			obstacles = append(obstacles, r.judgeCRD(ctx, o, live))
		case !r.owns(live) && counterpart(c.previous, o) == nil:
			obstacles = append(obstacles, fmt.Errorf("%s belongs to %s: remove that installation first, or deploy to another cluster", o, ownerOf(live)))
		}
	}
	return errors.Join(obstacles...)
}

func (r *release) judgeCRD(ctx context.Context, wanted *manifest.Object, live *unstructured.Unstructured) error {
	ref := ownership.CRD(live.GetName())
	_, redirected := live.GetAnnotations()[ownership.RedirectAnnotation]
	switch ephemeral := ownership.Ephemeral(ref, live); {
	case ephemeral || redirected:
		return r.heldByRun(ctx, ref, ephemeral)
	case live.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%s is being deleted: wait until it is gone, which the finalizers of its instances may prevent, and deploy again", ref)
	case !r.owns(live) && !adoptable(live):
		return fmt.Errorf("%s belongs to %s: leave it to its owner with publish.SkipCRDs() or --set crds.enabled=false", ref, ownerOf(live))
	}
	stored, _, _ := unstructured.NestedStringSlice(live.Object, "status", "storedVersions")
	for _, version := range manifest.Maps(wanted.Object, "spec", "versions", "*") {
		stored = slices.DeleteFunc(stored, func(name string) bool { return version["name"] == name })
	}
	if len(stored) == 0 {
		return nil
	}
	return fmt.Errorf(`%s drops version %s, in which the cluster may still store objects. To migrate them:
  1. Deploy a CRD that still has that version, with a newer one as its storage version.
  2. Rewrite every object: kubectl get %[3]s -A -o json | kubectl replace -f -
  3. Record it: kubectl patch crd %[3]s --subresource=status --type=merge -p '{"status":{"storedVersions":["%s"]}}'`,
		ref, strings.Join(stored, ", "), ref.Name, storageVersion(wanted))
}

func storageVersion(crd *manifest.Object) any {
	for _, version := range manifest.Maps(crd.Object, "spec", "versions", "*") {
		if version["storage"] == true {
			return version["name"]
		}
	}
	return "VERSION"
}

// heldByRun refuses a CRD that a run will delete, or whose conversion goes to a run.
func (r *release) heldByRun(ctx context.Context, ref ownership.Ref, ephemeral bool) error {
	hold := "has redirected its conversion webhook"
	if ephemeral {
		hold = "created it as ephemeral"
	}
	run, err := ownership.New(r.Cluster.Config, r.app.Owner)
	if err != nil {
		return err
	}
	remains, err := run.FindRemains(ctx, true)
	switch {
	case err != nil:
		return fmt.Errorf("%s is held by a run that %s: stop that run, or if it was killed, run \"apphost clean\" (%w)", ref, hold, err)
	case slices.Contains(remains.Objects, ref) || slices.Contains(remains.Redirected, ref):
		return fmt.Errorf("%s is held by a killed run that %s: run \"apphost clean\" first", ref, hold)
	}
	return fmt.Errorf("%s is held by a live run that %s: stop that run first, and if that does not free it, run \"apphost clean\"", ref, hold)
}

// counterpart finds the same object in another revision, or returns nil.
func counterpart(objects []*manifest.Object, o *manifest.Object) *manifest.Object {
	for _, other := range objects {
		if other.GetName() == o.GetName() && other.GetNamespace() == o.GetNamespace() && other.GroupKind() == o.GroupKind() {
			return other
		}
	}
	return nil
}

// advice adds the next step to those of Helm's errors that lack one. They have no types to go by.
func advice(err error) string {
	if text := err.Error(); strings.Contains(text, "cert-manager.io/") && strings.Contains(text, "no matches for kind") {
		return "\nThe manifests need cert-manager: install it in the cluster first, or declare it with AddHelmChart"
	}
	return ""
}
