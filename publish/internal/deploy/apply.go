package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
	"github.com/operatorhost/operatorhost/publish/internal/ledger"
)

// installer is the only step that changes the release's objects.
type installer struct {
	release  *helmrelease.Release
	ledger   ledger.Ledger
	progress *progress.Reporter
	saved    backup.Store
	// beforeRollback may be nil.
	beforeRollback func(context.Context) error
}

// apply returns the new revision once it is ready. It rolls a failed upgrade back, and undoes a failed install.
func (in installer) apply(ctx context.Context, c *change) (revision int, err error) {
	// The record comes first, so that destroy finds what a killed deploy leaves.
	entry, err := in.release.Entry(ctx)
	if err == nil {
		err = in.ledger.Add(entry)
	}
	if err != nil {
		return 0, err
	}
	if err := in.protect(ctx, c); err != nil {
		return 0, err
	}
	if err := in.recover(ctx); err != nil {
		return 0, err
	}
	if c.takeover == nil {
		revision, err = in.change(ctx, c, entry)
	} else {
		revision, err = in.takeOver(ctx, c, entry)
	}
	if err != nil {
		return revision, err
	}
	return revision, in.finishInterrupted(ctx, c.replaced)
}

func (in installer) takeOver(ctx context.Context, c *change, entry ledger.Entry) (revision int, err error) {
	h := &handover{takeover: c.takeover, release: in.release, store: in.saved}
	in.beforeRollback = h.removeReplacements
	if err := h.save(ctx); err != nil {
		return 0, err
	}
	in.release.Helm.Spared = slices.Concat(in.release.Helm.Spared, h.adopted, h.leftovers)
	if err = h.makeWay(ctx); err == nil {
		revision, err = in.change(ctx, c, entry)
	}
	if err != nil {
		return 0, fmt.Errorf("%w\n%s", err, h.putBack(ctx))
	}
	return revision, finishTakeover(ctx, in.release, h.obsolete())
}

func (in installer) change(ctx context.Context, c *change, entry ledger.Entry) (revision int, err error) {
	newCRDs, err := in.adoptCRDs(ctx, c)
	if err != nil {
		return 0, err
	}
	if err := in.ensureNamespace(ctx, c.namespaceLabels); err != nil {
		return 0, err
	}
	recorded, failure := in.install(ctx, c)
	switch {
	case failure == nil:
		return recorded.Number, nil
	case c.From.Installed() && recorded == nil:
		// With no revision of ours, Helm changed nothing, and a newer one is another deploy's.
		return 0, failure
	case c.From.Installed():
		return 0, fmt.Errorf("%w\n%s", failure, in.rollBack(ctx))
	}
	// With no revision of ours, Helm created nothing, and any release by this name is another deploy's.
	if recorded != nil {
		step := in.progress.Step("Undoing the install")
		if err := step.Done(in.undoInstall(ctx, newCRDs)); err != nil {
			return 0, fmt.Errorf("%w\nThe install could not be undone in full: %w", failure, err)
		}
	}
	undone := fmt.Errorf("%w\nThe install was undone, and its namespace stays: fix the cause and deploy again", failure)
	return 0, errors.Join(undone, in.ledger.Remove(entry))
}

// recover frees a release that a killed deploy left busy.
func (in installer) recover(ctx context.Context) error {
	last := in.release.Last
	if !last.Busy() {
		return nil
	}
	step := in.progress.Step("Recovering revision %d, which is %s", last.Number, last.Status)
	if err := step.Done(in.release.Helm.Recover(ctx, last.Number, cleanupTimeout)); err != nil {
		return fmt.Errorf("recovering %s: %w", in.release, err)
	}
	return nil
}

// adoptCRDs takes over those that a persistent run made, and returns the names of those that do not exist yet.
func (in installer) adoptCRDs(ctx context.Context, c *change) (missing []string, err error) {
	for i, o := range c.objects {
		switch {
		case !o.Is(manifest.CRD):
		case c.live[i] == nil:
			missing = append(missing, o.GetName())
		case adoptable(c.live[i]):
			if err := adopt(ctx, in.release, o.GetName()); err != nil {
				return nil, fmt.Errorf("adopting CRD %s: %w", o.GetName(), err)
			}
			in.progress.Infof("Adopted CRD %s, which a persistent run made", o.GetName())
		}
	}
	return missing, nil
}

func (in installer) ensureNamespace(ctx context.Context, labels map[string]string) error {
	clients, name := in.release.Kube, in.release.Location.Namespace
	namespace, err := clients.EnsureNamespace(ctx, name, labels)
	if errors.Is(err, kube.ErrTerminating) {
		step := in.progress.Step("Waiting for the deletion of namespace %s to end", name)
		if err := step.Done(clients.AwaitNamespaceDeletion(ctx, name, cleanupTimeout)); err != nil {
			return err
		}
		namespace, err = clients.EnsureNamespace(ctx, name, labels)
	}
	if err != nil || namespace.Created || namespace.Object == nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value, ok := namespace.Object.Labels[key]; !ok || value != labels[key] {
			in.progress.Warnf("namespace %s lacks a label that the manifests give it, and deploy does not change a namespace that exists. "+
				"To add it: kubectl label --overwrite namespace %[1]s %s=%s", name, key, labels[key])
		}
	}
	return nil
}

// install has Helm make the change and wait. With an error, it returns the failed revision if Helm recorded one.
func (in installer) install(ctx context.Context, c *change) (*helm.Revision, error) {
	ready := newReadiness(in.release, c, in.progress)
	waiting := c.Change
	waiting.Wait = ready.wait
	verb := "Installing"
	if c.Restore != nil {
		verb = "Rolling back"
	} else if c.From.Installed() {
		verb = "Upgrading"
	}
	step := in.progress.Step("%s release %q and waiting until it is ready", verb, in.release.Location.Release)
	recorded, err := in.release.Helm.Apply(ctx, waiting)
	err = step.Done(err)

	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	ready.close(ctx)
	if err != nil {
		err = fmt.Errorf("deploying %s: %w", in.release, ready.explain(ctx, err, c.Timeout))
	}
	return recorded, err
}
