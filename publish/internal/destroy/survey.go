package destroy

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// survey is what a destroy would do.
type survey struct {
	// going and staying describe the release's objects, other than crds.
	going, staying []string
	// crds are those to delete.
	crds []crdToDelete
	// operatorRunning says that the operator is there to run finalizers.
	operatorRunning bool
	// strandedOnKept describes what depends on the operator, among the CRDs that stay.
	strandedOnKept []string
	dropped        helmrelease.Dropped
}

// takeSurvey changes nothing. It is given the names of the operators' CRDs.
func takeSurvey(ctx context.Context, r *helmrelease.Release, operatorCRDs []string, deleteCRDs bool) (s survey, err error) {
	if deleteCRDs {
		if s.crds, err = releaseCRDs(ctx, r); err != nil {
			return s, err
		}
	}
	objects, err := r.Helm.Objects(ctx, r.Last)
	if err != nil {
		return s, err
	}
	if s.dropped, err = r.Drop(ctx, objects); err != nil {
		return s, err
	}
	operators := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool {
		return o.GetLabels()[bundle.ResourceLabel] != ""
	})
	if s.operatorRunning, err = r.Rollout(operators).Running(ctx); err != nil {
		return s, err
	}
	deleted := func(name string) bool {
		return slices.ContainsFunc(s.crds, func(c crdToDelete) bool { return c.Name == name })
	}
	var going []*manifest.Object
	for _, o := range objects {
		switch {
		case o.Is(manifest.CRD) && deleted(o.GetName()):
		case helm.OutlivesRelease(o) || slices.Contains(s.dropped.Spared, o):
			s.staying = append(s.staying, o.String())
		default:
			s.going = append(s.going, o.String())
			going = append(going, o)
		}
	}
	names := slices.Clone(operatorCRDs)
	for _, crd := range manifest.Select(objects, manifest.CRD) {
		names = append(names, crd.GetName())
	}
	slices.Sort(names)
	for _, name := range slices.DeleteFunc(slices.Compact(names), deleted) {
		s.strandedOnKept = append(s.strandedOnKept, strandedOn(ctx, r.Kube, name, going)...)
	}
	return s, context.Cause(ctx)
}

// removed describes all that goes.
func (s survey) removed() []string {
	removed := slices.Clone(s.going)
	for _, crd := range s.crds {
		removed = append(removed, crd.String())
	}
	return removed
}

func (s survey) instances() []kube.Instance {
	var all []kube.Instance
	for _, crd := range s.crds {
		all = append(all, crd.instances...)
	}
	return all
}

// stranded describes the finalizers and conversion webhooks that nothing will serve.
func (s survey) stranded() []string {
	if s.operatorRunning {
		return s.strandedOnKept
	}
	stranded := slices.Clone(s.strandedOnKept)
	for _, crd := range s.crds {
		stranded = append(stranded, describeFinalizers(crd.Name, crd.instances, skippedConsequence)...)
	}
	return stranded
}

// crdToDelete is one of the release's CRDs, with the instances that it had when they were last counted.
type crdToDelete struct {
	*kube.CRD
	instances []kube.Instance
	// uncounted is why the instances could not be listed.
	uncounted error
}

func count(ctx context.Context, clients *kube.Clients, crd *kube.CRD) crdToDelete {
	instances, err := clients.Instances(ctx, crd)
	return crdToDelete{CRD: crd, instances: instances, uncounted: err}
}

func (c crdToDelete) String() string {
	if c.uncounted != nil {
		return fmt.Sprintf("CustomResourceDefinition %s, with instances that cannot be counted (%v)", c.Name, c.uncounted)
	}
	return fmt.Sprintf("CustomResourceDefinition %s, with %s", c.Name, plural(len(c.instances), "instance"))
}

// releaseCRDs goes by the CRDs' own marks, since they outlast the release and its rollbacks.
func releaseCRDs(ctx context.Context, r *helmrelease.Release) ([]crdToDelete, error) {
	list, err := r.Kube.CRDs.List(ctx, metav1.ListOptions{LabelSelector: helmmark.Selector})
	if err != nil {
		return nil, fmt.Errorf("listing the CRDs of %s: %w", r.Cluster.Description, err)
	}
	var own []crdToDelete
	for _, crd := range list.Items {
		if r.Helm.ID().Owns(&crd) {
			own = append(own, count(ctx, r.Kube, &crd))
		}
	}
	return own, nil
}
