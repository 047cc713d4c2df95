package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/ledger"
)

type destroyed struct {
	located
	Removed []string `json:"removed"`
	Kept    []string `json:"kept"`
	// Instances counts those that were deleted with their CRDs.
	Instances int `json:"instances"`
	// Stranded describes the finalizers and conversion webhooks that nothing serves afterwards.
	Stranded []string `json:"stranded"`
	// Deprovisioned describes the cloud resources that --deprovision removed.
	Deprovisioned []string `json:"deprovisioned,omitzero"`
}

// removal is what one destroy does.
type removal struct {
	*destroyed
	crds []doomed
	// running says that the operator is there to run finalizers.
	running bool
}

// Destroy is the destroy command, which the apphost package calls.
func Destroy(ctx context.Context, app *Input, flags DestroySettings) error {
	t, err := chartTarget(app, flags.Environment)
	if err != nil && (!flags.Deprovision || app.Environment(flags.Environment) == nil) {
		return err
	}
	var cloud *model.Environment
	if flags.Deprovision {
		if cloud, err = provisioner(app, t, flags.Environment); err != nil {
			return err
		}
	}
	result := &destroyed{located: located{Environment: flags.Environment}, Removed: []string{}, Kept: []string{}, Stranded: []string{}}
	text := ""
	if t != nil {
		if text, err = t.destroy(ctx, app, flags, result); err != nil {
			return err
		}
	}
	if cloud != nil {
		app.Progress.Infof("%s", cmp.Or(text, "There is no release to destroy"))
		if result.Deprovisioned, text, err = deprovision(ctx, app, cloud, t != nil); err != nil {
			return err
		}
	}
	return report(app, flags.JSON, result, text)
}

// destroy says what it will remove, asks, and uninstalls the release. The namespace stays, and so
// do CRDs unless the flags say otherwise.
func (t *target) destroy(ctx context.Context, app *Input, flags DestroySettings, result *destroyed) (text string, err error) {
	namespace, crds, err := t.footprint(ctx, app)
	if err != nil {
		return "", err
	}
	m := &removal{destroyed: result}
	r, err := t.connect(ctx, app, environments.ForExisting, namespace)
	if errors.Is(err, environments.ErrNoCluster) {
		m.located = located{Environment: t.name, Release: t.releaseName(), Namespace: namespace}
		return fmt.Sprintf("Nothing to destroy: environment %q has no cluster", t.name), nil
	} else if err != nil {
		return "", err
	}
	defer r.close(ctx)
	m.located = r.locate()
	entry, err := r.recognize(ctx)
	if err != nil {
		return "", err
	}
	if flags.DeleteCRDs {
		if m.crds, err = r.ownCRDs(ctx); err != nil {
			return "", err
		}
	}
	text = fmt.Sprintf("Nothing to destroy: there is no %s", r)
	if r.installed() || len(m.crds) > 0 {
		if err := m.survey(ctx, r, crds); err != nil {
			return "", err
		}
		if err := m.confirm(ctx, r); err != nil {
			return "", err
		}
		if text, err = m.carryOut(ctx, r, cmp.Or(flags.Timeout, defaultTimeout)); err != nil {
			return "", err
		}
	}
	return text, r.ledger().Remove(entry)
}

// recognize refuses a cluster other than those that were deployed to from here, if there are any.
func (r *release) recognize(ctx context.Context) (ledger.Entry, error) {
	here, err := r.entry(ctx)
	if err != nil {
		return here, err
	}
	known, err := r.ledger().Entries()
	if err != nil || len(known) == 0 || slices.ContainsFunc(known, here.Same) {
		return here, err
	}
	var places []string
	for _, entry := range known {
		if entry.SameCluster(here) && r.installed() {
			return here, nil
		}
		places = append(places, fmt.Sprintf("release %q in namespace %s of %s, through context %q", entry.Release, entry.Namespace, entry.Cluster, entry.Context))
	}
	now := fmt.Sprintf("now leads to another cluster, %s", here.Cluster)
	if slices.ContainsFunc(known, here.SameCluster) {
		now = fmt.Sprintf("now names %s, which does not exist", r)
	}
	return here, fmt.Errorf("environment %q %s, so nothing was removed. It was deployed as:\n  %s\nPoint the environment there again, as with --context or environments.WithContext. If that is gone for good, delete %s",
		r.target.name, now, strings.Join(places, "\n  "), r.ledger().Path)
}

func outlivesRelease(o *manifest.Object) bool {
	return o.Is(manifest.CRD, manifest.Namespace) || o.GetAnnotations()["helm.sh/resource-policy"] == "keep"
}

// survey sorts out what goes and what stays. It is given the names of the operators' CRDs.
func (m *removal) survey(ctx context.Context, r *release, crds []string) error {
	objects, err := r.Objects(ctx, r.last)
	if err != nil {
		return err
	}
	operators := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return o.GetLabels()[bundle.ResourceLabel] != "" })
	if m.running, err = r.rollout(operators).Running(ctx); err != nil {
		return err
	}
	goes := func(name string) bool {
		return slices.ContainsFunc(m.crds, func(d doomed) bool { return d.crd.GetName() == name })
	}
	for _, o := range objects {
		if o.Is(manifest.CRD) {
			if crds = append(crds, o.GetName()); goes(o.GetName()) {
				continue
			}
		}
		if outlivesRelease(o) {
			m.Kept = append(m.Kept, o.String())
		} else {
			m.Removed = append(m.Removed, o.String())
		}
	}
	slices.Sort(crds)
	for _, name := range slices.DeleteFunc(slices.Compact(crds), goes) {
		m.Stranded = append(m.Stranded, r.stranded(ctx, name, objects)...)
	}
	for _, d := range m.crds {
		m.Removed, m.Instances = append(m.Removed, d.String()), m.Instances+len(d.instances)
		if !m.running {
			m.Stranded = append(m.Stranded, finalizers(d.crd.GetName(), d.instances, "the operator is not running, so it is skipped, and whatever it would clean up stays")...)
		}
	}
	return nil
}

func (m *removal) confirm(ctx context.Context, r *release) error {
	say := r.app.Progress.Infof
	say("This removes %s:\n  %s", r, strings.Join(m.Removed, "\n  "))
	say("It keeps:\n  %s", strings.Join(append([]string{"Namespace " + r.Namespace}, m.Kept...), "\n  "))
	if m.running && m.Instances > 0 {
		say("The instances go first, so the operator runs their finalizers, which may delete things outside the cluster.")
	}
	warn(r.app, m.Stranded)
	if len(m.crds) == 0 {
		return r.app.Confirm(ctx, fmt.Sprintf("Uninstall %s?", r))
	}
	instances := counted(m.Instances, "instance")
	if slices.ContainsFunc(m.crds, func(d doomed) bool { return d.uncounted != nil }) {
		instances = "an unknown number of instances"
	}
	return r.app.Confirm(ctx, fmt.Sprintf("Destroy %s, and delete %s with %s for good?", r, counted(len(m.crds), "CRD"), instances))
}

// carryOut returns what it did.
func (m *removal) carryOut(ctx context.Context, r *release, timeout time.Duration) (string, error) {
	if m.running && m.Instances > 0 {
		step := r.app.Progress.Step("Deleting %s", counted(m.Instances, "instance"))
		if err := step.Done(r.finalize(ctx, m.crds, timeout)); err != nil {
			return "", fmt.Errorf("%w\nThe operator and the CRDs are still there. To wait longer, run this again. To skip the finalizers, run destroy without --delete-crds and then with it", err)
		}
	}
	var done []string
	if r.installed() {
		step := r.app.Progress.Step("Uninstalling release %q", r.Name)
		if err := step.Done(errors.Join(r.Uninstall(ctx), r.webhooks(nil).Close(ctx))); err != nil {
			return "", err
		}
		done = append(done, fmt.Sprintf("Uninstalled %s", r))
	}
	for _, d := range m.crds {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		step := r.app.Progress.Step("Deleting CRD %s", d.crd.GetName())
		if err := step.Done(r.deleteCRD(ctx, d.crd)); err != nil {
			return "", fmt.Errorf("deleting CRD %s: %w", d.crd.GetName(), err)
		}
		done = append(done, "Deleted "+d.String())
	}
	return strings.Join(done, "\n"), nil
}

// footprint returns the release's namespace, and the operators' CRDs, which the
// release lacks if they were skipped. Broken manifests stop a destroy only when
// nothing else names the namespace.
func (t *target) footprint(ctx context.Context, app *Input) (namespace string, crds []string, err error) {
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
	return append(found, finalizers(name, instances, "with the operator gone, deleting them will hang, so delete them first if they are to go")...)
}

func finalizers(crd string, instances []unstructured.Unstructured, consequence string) []string {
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
		found = append(found, fmt.Sprintf("finalizer %s is on %s (%s): %s", finalizer, crd, strings.Join(names, ", "), consequence))
	}
	return found
}
