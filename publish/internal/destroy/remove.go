package destroy

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// remove deletes the instances while the operator can finalize them, then the release, then the CRDs.
func remove(ctx context.Context, saved backup.Store, r *helmrelease.Release, s survey, timeout time.Duration) (result *Result, err error) {
	reporter, deletion := saved.Progress, saved.NewDeletion(backup.Destroy)
	defer func() { err = errors.Join(err, deletion.Close()) }()
	var crds []*kube.CRD
	for _, crd := range s.crds {
		crds = append(crds, crd.CRD)
	}
	if _, err := deletion.Save(ctx, crds); err != nil {
		return nil, fmt.Errorf("%w\nNothing was removed", err)
	}
	if err := deletion.SaveObjects(ctx, s.dropped.Written); err != nil {
		return nil, fmt.Errorf("%w\nNothing was removed", err)
	}
	r.Helm.Spared = s.dropped.Spared
	result = newResult(r.Location)
	result.Saved = deletion.Path()
	result.Removed = append(result.Removed, s.removed()...)
	result.Kept = append(result.Kept, s.staying...)
	result.Stranded = append(result.Stranded, s.stranded()...)
	result.Instances = len(s.instances())

	if s.operatorRunning && result.Instances > 0 {
		step := reporter.Step("Deleting %s", plural(result.Instances, "instance"))
		if err := step.Done(deleteInstances(ctx, r.Kube, crds, timeout, step)); err != nil {
			return nil, fmt.Errorf("%w\nThe operator and the CRDs are still there. To wait longer, run this again. "+
				"To skip the finalizers, run destroy without --delete-crds and then with it", err)
		}
	}
	if r.Last.Installed() {
		step := reporter.Step("Uninstalling release %q", r.Location.Release)
		if err := step.Done(errors.Join(r.Helm.Uninstall(ctx), r.Webhooks(nil).Close(ctx))); err != nil {
			return nil, err
		}
		result.Uninstalled = true
	}
	for _, crd := range s.crds {
		step := reporter.Step("Deleting CRD %s", crd.Name)
		skipped, err := deleteCRD(ctx, r.Kube, crd.CRD, step)
		err = step.Done(err)
		if !s.operatorRunning {
			// The survey has announced these.
			skipped = without(skipped, crd.instances)
		}
		for _, line := range describeFinalizers(crd.Name, skipped, skippedConsequence) {
			reporter.Warnf("%s", line)
			result.Stranded = append(result.Stranded, line)
		}
		if err != nil {
			return nil, fmt.Errorf("deleting CRD %s: %w", crd.Name, err)
		}
		result.DeletedCRDs = append(result.DeletedCRDs, crd.String())
	}
	return result, nil
}

func countdown(step *progress.Step) kube.Countdown {
	return func(left int) { step.Detail("%d left", left) }
}

func deleteInstances(ctx context.Context, clients *kube.Clients, crds []*kube.CRD, timeout time.Duration, step *progress.Step) error {
	err := clients.DeleteInstances(ctx, crds, timeout, countdown(step))
	if late, ok := errors.AsType[*kube.TimeoutError](err); ok && late.Obstacle != nil {
		return fmt.Errorf("%w after %s", late.Obstacle, timeout)
	}
	return err
}

// deleteCRD is for when the operator has gone. It returns the instances whose finalizers it skipped.
func deleteCRD(ctx context.Context, clients *kube.Clients, crd *kube.CRD, step *progress.Step) ([]kube.Instance, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// Stopping at once would leave the CRD Terminating.
	ctx, cancel := kube.WithGrace(ctx)
	defer cancel()
	if err := clients.CRDs.Delete(ctx, crd.Name, *metav1.NewPreconditionDeleteOptions(string(crd.UID))); err != nil {
		return nil, kube.IgnoreNotFound(err)
	}
	skipped, err := clients.DrainCRD(ctx, crd, countdown(step))
	if err != nil {
		err = fmt.Errorf("it is still Terminating (%w): run destroy --delete-crds again to finish", err)
	}
	return skipped, err
}
