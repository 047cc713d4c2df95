package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/rollout"
)

const (
	readyTimeout = 5 * time.Minute
	// cleanupTimeout bounds what follows a failure, which goes on after an interrupt.
	cleanupTimeout = 2 * time.Minute
)

// install is the only step that changes objects in the cluster.
func (d *deployment) install(ctx context.Context, r *release, objects []*manifest.Object) (*helm.Release, error) {
	pods := rollout.Rollout{Client: r.kube}
	for _, o := range manifest.Select(objects, manifest.Deployment) {
		pods.Deployments = append(pods.Deployments, types.NamespacedName{Namespace: cmp.Or(o.GetNamespace(), r.Namespace), Name: o.GetName()})
	}
	change := d.change(r)
	change.Ready = pods.Ready

	newCRDs, err := r.missingCRDs(ctx, objects)
	if err != nil {
		return nil, err
	}
	newNamespace, err := r.ensureNamespace(ctx, d.bundle.NamespaceLabels)
	if err != nil {
		return nil, err
	}
	verb := "Installing"
	if change.Upgrade {
		verb = "Upgrading"
	}
	step := d.app.Progress.Step("%s release %q and waiting until it is ready", verb, r.Name)
	result, err := r.Apply(ctx, change)
	if step.Done(err) == nil {
		return result, nil
	}

	if errors.Is(err, helm.ErrNotReady) {
		err = fmt.Errorf("it was not ready after %s", readyTimeout)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	failure := fmt.Errorf("deploying %s: %w", r, err)
	if why := pods.Explain(ctx); why != "" {
		failure = fmt.Errorf("%w\n%s", failure, why)
	}
	if change.Upgrade {
		return nil, fmt.Errorf("%w\nThe upgrade was not rolled back: fix the cause and deploy again, or use helm rollback", failure)
	}
	step = d.app.Progress.Step("Undoing the install")
	if err := step.Done(r.undoInstall(ctx, result != nil, newCRDs, newNamespace)); err != nil {
		return nil, fmt.Errorf("%w\nThe install could not be undone in full: %w", failure, err)
	}
	return nil, fmt.Errorf("%w\nThe install was undone: fix the cause and deploy again", failure)
}

// advice adds the next step to those of Helm's errors that lack one. They have no types to go by.
func advice(err error) string {
	switch text := err.Error(); {
	case strings.Contains(text, "invalid ownership metadata") && strings.Contains(text, "CustomResourceDefinition"):
		return "\nSomething else installed that CRD: leave it to its owner with publish.SkipCRDs()"
	case strings.Contains(text, "invalid ownership metadata"):
		return "\nThat object belongs to something else: remove the other installation first, or deploy to another cluster"
	case strings.Contains(text, "cert-manager.io/") && strings.Contains(text, "no matches for kind"):
		return "\nThe manifests need cert-manager: install it in the cluster first"
	}
	return ""
}
