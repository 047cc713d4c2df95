package publish

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
)

type destroyed struct {
	located
	Removed []string `json:"removed"`
	Kept    []string `json:"kept"`
	// Stranded describes the finalizers and conversion webhooks that nothing serves afterwards.
	Stranded []string `json:"stranded"`
}

// Destroy is the destroy command, which the apphost package calls. It says what
// it will remove, asks, and uninstalls the release. CRDs and the namespace stay.
func Destroy(ctx context.Context, app *model.App, flags model.DestroyFlags) error {
	t, err := chartTarget(app, flags.Environment)
	if err != nil {
		return err
	}
	namespace, crds, err := t.footprint(ctx, app)
	if err != nil {
		return err
	}
	result := destroyed{Removed: []string{}, Kept: []string{}, Stranded: []string{}}
	r, err := t.connect(ctx, app, environments.ForExisting, namespace)
	if errors.Is(err, environments.ErrNoCluster) {
		result.located = located{Environment: t.name, Release: t.releaseName(), Namespace: namespace}
		return report(app, flags.JSON, result, fmt.Sprintf("Nothing to destroy: environment %q has no cluster", t.name))
	} else if err != nil {
		return err
	}
	defer r.close(ctx)
	result.located = r.locate()
	if !r.installed() {
		return report(app, flags.JSON, result, fmt.Sprintf("Nothing to destroy: there is no %s", r))
	}

	objects, err := manifest.Parse([]byte(r.last.Manifest), r.String())
	if err != nil {
		return err
	}
	for _, o := range objects {
		if o.Is(manifest.CRD) {
			crds = append(crds, o.GetName())
		}
		if o.Is(manifest.CRD, manifest.Namespace) || o.GetAnnotations()["helm.sh/resource-policy"] == "keep" {
			result.Kept = append(result.Kept, o.String())
		} else {
			result.Removed = append(result.Removed, o.String())
		}
	}
	slices.Sort(crds)
	for _, name := range slices.Compact(crds) {
		result.Stranded = append(result.Stranded, r.stranded(ctx, name, objects)...)
	}
	app.Progress.Infof("This removes %s:\n  %s", r, strings.Join(result.Removed, "\n  "))
	app.Progress.Infof("It keeps:\n  %s", strings.Join(append([]string{"Namespace " + r.Namespace}, result.Kept...), "\n  "))
	warn(app, result.Stranded)
	if err := app.Confirm(fmt.Sprintf("Uninstall %s?", r)); err != nil {
		return err
	}
	step := app.Progress.Step("Uninstalling release %q", r.Name)
	if err := step.Done(r.Uninstall(ctx)); err != nil {
		return err
	}
	return report(app, flags.JSON, result, fmt.Sprintf("Uninstalled %s", r))
}

// footprint returns the release's namespace, and the operators' CRDs, which the
// release lacks if they were skipped. Broken manifests stop a destroy only when
// nothing else names the namespace.
func (t *target) footprint(ctx context.Context, app *model.App) (namespace string, crds []string, err error) {
	b, err := t.load(ctx, app)
	if err != nil {
		if t.namespace() == "" || ctx.Err() != nil {
			return "", nil, fmt.Errorf("%w\ndestroy needs the manifests to find the release's namespace: fix them, or name it in Helm.Namespace", err)
		}
		app.Progress.Warnf("going by the release alone: %v", err)
		return t.namespace(), nil, nil
	}
	for _, op := range b.Operators {
		crds = append(crds, op.CRDNames...)
	}
	return b.Namespace, crds, nil
}

// stranded describes what of one CRD depends on the objects that are about to go.
func (r *release) stranded(ctx context.Context, name string, going []*manifest.Object) []string {
	crd, err := r.crd(ctx, name)
	if err != nil {
		return []string{fmt.Sprintf("finalizers may be stranded, but could not be looked for: %v", err)}
	} else if crd == nil {
		return nil
	}
	var found []string
	for _, service := range manifest.Maps(crd.Object, "spec", "conversion", "webhook", "clientConfig", "service") {
		if slices.ContainsFunc(manifest.Select(going, manifest.Service), func(o *manifest.Object) bool {
			return service["name"] == o.GetName() && service["namespace"] == o.GetNamespace()
		}) {
			found = append(found, fmt.Sprintf("the conversion webhook of %s goes with Service %s: requests that need a conversion will fail until the operator is deployed again", name, service["name"]))
		}
	}
	instances, err := r.instances(ctx, crd)
	if err != nil {
		return append(found, fmt.Sprintf("finalizers may be stranded, but could not be looked for: %v", err))
	}
	return append(found, strandedFinalizers(name, instances)...)
}

func strandedFinalizers(crd string, instances []unstructured.Unstructured) []string {
	const shown = 5
	holders := map[string][]string{}
	for _, instance := range instances {
		for _, finalizer := range instance.GetFinalizers() {
			// The garbage collector clears these two.
			if finalizer != "orphan" && finalizer != "foregroundDeletion" {
				holders[finalizer] = append(holders[finalizer], path.Join(instance.GetNamespace(), instance.GetName()))
			}
		}
	}
	var found []string
	for _, finalizer := range slices.Sorted(maps.Keys(holders)) {
		names := holders[finalizer]
		if len(names) > shown {
			names = append(names[:shown], fmt.Sprintf("%d more", len(names)-shown))
		}
		found = append(found, fmt.Sprintf("finalizer %s is on %s (%s): with the operator gone, deleting them will hang, so delete them first if they are to go",
			finalizer, crd, strings.Join(names, ", ")))
	}
	return found
}
