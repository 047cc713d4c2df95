package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/kube/rollout"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// confirmTakeover shows what changes, and asks.
func confirmTakeover(ctx context.Context, user *console.Console, r *helmrelease.Release, c *change) error {
	changes, err := c.diff(ctx, r)
	if err != nil {
		return err
	}
	for _, change := range changes {
		user.Progress.Infof("%s", change.Diff)
	}
	user.Progress.Infof("%s", c.takeover.describe())
	return user.Confirm(ctx, fmt.Sprintf("Take over %s?", backup.Count(len(c.takeover.adopted), "object")))
}

// handover carries a takeover out, around the install.
type handover struct {
	*takeover
	release *helmrelease.Release
	store   backup.Store
	file    *backup.File
}

// save must succeed before anything is changed.
func (h *handover) save(ctx context.Context) error {
	h.file = h.store.NewFile(backup.Takeover)
	var err error
	for _, o := range h.touched() {
		if err == nil {
			err = h.file.Add(ctx, nil, &o.Unstructured)
		}
	}
	if err = errors.Join(err, h.file.Close()); err != nil {
		return fmt.Errorf("nothing is taken over, since %w", err)
	}
	if h.file.Path() != "" {
		h.store.Progress.Infof("The takeover changes %s. %s", backup.Count(len(h.touched()), "object"), h.file.Advice())
	}
	return nil
}

// makeWay stops the old operator, which holds the leader Lease, and removes what Helm could not change.
func (h *handover) makeWay(ctx context.Context) error {
	for _, o := range h.stopped {
		client, err := h.release.Kube.For(ctx, o)
		if err == nil {
			_, err = client.Patch(ctx, o.GetName(), types.MergePatchType, kube.StopPatch(o.GetKind()), metav1.PatchOptions{})
		}
		if err != nil {
			return fmt.Errorf("scaling %s to 0: %w", o, err)
		}
	}
	if err := markReplaced(ctx, h.release, h.obsolete()); err != nil {
		return err
	}
	return removeAll(ctx, h.release, h.replaced)
}

// removeReplacements lets Helm roll back what it could not change in place either.
func (h *handover) removeReplacements(ctx context.Context) error {
	var replacements []*manifest.Object
	for _, o := range h.replaced {
		live, err := h.release.Kube.Get(ctx, o)
		if err != nil {
			return err
		}
		if live != nil {
			replacements = append(replacements, wrap(live))
		}
	}
	return removeAll(ctx, h.release, replacements)
}

// finishTakeover is for a release that is ready.
func finishTakeover(ctx context.Context, r *helmrelease.Release, obsolete []*manifest.Object) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err := removeAll(ctx, r, obsolete); err != nil {
		return fmt.Errorf("the release is deployed, but the takeover is not complete: %w\nDeploy again to complete it", err)
	}
	return nil
}

func removeAll(ctx context.Context, r *helmrelease.Release, objects []*manifest.Object) error {
	for _, o := range objects {
		options := metav1.NewPreconditionDeleteOptions(string(o.GetUID()))
		options.PropagationPolicy = new(metav1.DeletePropagationBackground)
		err := kube.Until(ctx, cleanupTimeout, func(ctx context.Context) error {
			live, err := r.Kube.Get(ctx, o)
			if err != nil || live == nil || live.GetUID() != o.GetUID() {
				return err
			}
			client, err := r.Kube.For(ctx, o)
			if err == nil {
				err = client.Delete(ctx, o.GetName(), *options)
			}
			return cmp.Or(kube.IgnoreNotFound(err), kube.NotYet("it has the finalizers %v", live.GetFinalizers()))
		})
		if err != nil {
			return fmt.Errorf("removing %s: %w", o, err)
		}
	}
	return nil
}

// putBack follows the undoing of the release, and says how it went. An interrupt ends only the wait for the old pods.
func (h *handover) putBack(command context.Context) string {
	if h.file.Path() == "" {
		return "Nothing that was there has been changed"
	}
	ctx, cancel := cleanupContext(command)
	defer cancel()
	saved, err := backup.Open(h.file.Path())
	if err == nil {
		_, err = h.store.Restore(ctx, saved)
	}
	if err != nil {
		return fmt.Sprintf("What was there could not be put back in full: %v\n%s", err, h.file.Advice())
	}
	pods := rollout.Rollout{Client: h.release.Kube.Typed}
	for _, o := range h.touched() {
		if o.Is(manifest.Deployment) || counterpart(h.operators, o) != nil {
			pods.Workloads = append(pods.Workloads, rollout.WorkloadOf(o))
		}
	}
	step := h.store.Progress.Step("Waiting for the old operator")
	if err := step.Done(kube.Until(command, cleanupTimeout, pods.Advance)); err != nil {
		return fmt.Sprintf("What was there has been put back, but its pods are not ready: %v", err)
	}
	return "What was there has been put back"
}
