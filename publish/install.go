package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/kube/rollout"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

const (
	defaultTimeout = 5 * time.Minute
	// cleanupTimeout bounds what follows a failure, which goes on after an interrupt.
	cleanupTimeout = 2 * time.Minute
)

// install is the only step that changes the release's objects.
func (d *deployment) install(ctx context.Context, r *release, c *checked) (*helm.Release, error) {
	// Recorded first, so that destroy finds what a killed deploy leaves.
	entry, err := r.entry(ctx)
	if err == nil {
		err = r.ledger().Add(entry)
	}
	if err != nil {
		return nil, err
	}
	if r.installed() && r.last.Status.Busy() {
		step := d.app.Progress.Step("Recovering revision %d, which is %s", r.last.Revision, r.last.Status)
		if err := step.Done(r.Recover(ctx, r.last.Revision, cleanupTimeout)); err != nil {
			return nil, fmt.Errorf("recovering %s: %w", r, err)
		}
	}
	var newCRDs []string
	for _, o := range manifest.Select(c.objects, manifest.CRD) {
		if live := c.live[o]; live == nil {
			newCRDs = append(newCRDs, o.GetName())
		} else if adoptable(live) {
			if err := r.adopt(ctx, o.GetName()); err != nil {
				return nil, err
			}
		}
	}
	newNamespace, err := r.ensureNamespace(ctx, d.bundle.NamespaceLabels)
	if err != nil {
		return nil, err
	}
	result, failure := r.apply(ctx, c)
	if failure == nil {
		return result, nil
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if c.change.From.Installed() && result == nil {
		// With no revision of ours, Helm changed nothing, and a newer one is another deploy's.
		return nil, failure
	} else if c.change.From.Installed() {
		return nil, fmt.Errorf("%w\n%s", failure, r.rollBack(ctx, cleanupTimeout))
	}
	step := d.app.Progress.Step("Undoing the install")
	if err := step.Done(r.undoInstall(ctx, result != nil, newCRDs, newNamespace)); err != nil {
		return nil, fmt.Errorf("%w\nThe install could not be undone in full: %w", failure, err)
	}
	return nil, errors.Join(fmt.Errorf("%w\nThe install was undone: fix the cause and deploy again", failure), r.ledger().Remove(entry))
}

// apply returns once the pods are ready and the webhooks answer, or with the pods' events and logs.
func (r *release) apply(ctx context.Context, c *checked) (*helm.Release, error) {
	pods, hooks, change := r.rollout(c.objects), r.webhooks(c.objects), c.change
	serving := func(ctx context.Context) error {
		if err := pods.Ready(ctx); err != nil || !hooks.Any() {
			return err
		}
		if err := pods.Drained(ctx); err != nil {
			return err
		}
		err := hooks.Answer(ctx)
		if errors.Is(err, rollout.ErrCannotProbe) && ctx.Err() == nil {
			r.app.Progress.Warnf("%v. They may need a moment more to answer", err)
			return nil
		}
		return err
	}
	change.Wait = func(ctx context.Context, objects []*manifest.Object) error {
		if err := kube.Until(ctx, 0, serving); err != nil {
			return err
		}
		return helm.AwaitReady(ctx, r.Cluster, slices.DeleteFunc(objects, func(o *manifest.Object) bool { return o.Is(manifest.Deployment) }))
	}
	verb := "Installing"
	if change.From.Installed() {
		verb = "Upgrading"
	}
	step := r.app.Progress.Step("%s release %q and waiting until it is ready", verb, r.Name)
	result, err := r.Apply(ctx, change)
	err = step.Done(err)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := hooks.Close(ctx); err != nil {
		r.app.Progress.Warnf("%v", err)
	}
	if err == nil {
		return result, nil
	}
	if timeout, ok := errors.AsType[*kube.TimeoutError](err); ok {
		err = errors.Join(fmt.Errorf("it was not ready after %s, which --timeout changes", change.Timeout), timeout.Obstacle)
	}
	if why := pods.Explain(ctx, hooks.Unreachable); why != "" {
		err = fmt.Errorf("%w\n%s", err, r.app.Progress.Redact(why))
	}
	return result, fmt.Errorf("deploying %s: %w", r, err)
}

func (r *release) rollout(objects []*manifest.Object) rollout.Rollout {
	pods := rollout.Rollout{Client: r.kube}
	for _, o := range manifest.Select(objects, manifest.Deployment) {
		pods.Deployments = append(pods.Deployments, types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()})
	}
	for _, o := range objects {
		// The manifests' own Jobs may be suspended, or remove themselves.
		if o.GetKind() == "Job" && o.GetLabels()[bundle.ResourceLabel] != "" {
			pods.Jobs = append(pods.Jobs, types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()})
		}
	}
	return pods
}

func (r *release) webhooks(objects []*manifest.Object) *rollout.Webhooks {
	return &rollout.Webhooks{Clients: r.Cluster, Release: r.Name, Namespace: r.Namespace, Objects: objects}
}
