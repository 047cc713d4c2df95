package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// cleanupTimeout bounds what follows a failure.
const cleanupTimeout = 2 * time.Minute

// cleanupContext is for what follows a failure, which may itself be an interrupt.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	graceful, stop := kube.WithGrace(ctx)
	limited, cancel := context.WithTimeout(graceful, cleanupTimeout)
	return limited, func() {
		cancel()
		stop()
	}
}

// rollBack restores the last revision that worked, and says how that went. An interrupt ends only the wait for its pods.
func (in installer) rollBack(command context.Context) string {
	const failed = "The rollback failed too: %v\nFix the cause and deploy again"
	ctx, cancel := cleanupContext(command)
	defer cancel()
	good, err := in.release.Helm.Deployed(ctx)
	if err != nil {
		return fmt.Sprintf(failed, err)
	}
	if good == nil {
		return "No earlier revision worked, so there is none to roll back to: fix the cause and deploy again, or destroy"
	}
	if in.beforeRollback != nil {
		if err := in.beforeRollback(ctx); err != nil {
			return fmt.Sprintf(failed, err)
		}
	}
	unverified := ""
	wait := func(_ context.Context, objects []*manifest.Object) error {
		err := kube.Until(command, cleanupTimeout, in.release.Rollout(objects).Advance)
		if err != nil && command.Err() != nil {
			unverified = "\nIts pods were not waited for"
			return nil
		}
		return err
	}
	step := in.progress.Step("Rolling back to revision %d", good.Number)
	if err := step.Done(in.release.Helm.Rollback(ctx, good.Number, wait, cleanupTimeout)); err != nil {
		return fmt.Sprintf(failed, err)
	}
	return fmt.Sprintf("The release was rolled back to revision %d, except for its CRDs, since the old schema would prune fields: "+
		"fix the cause and deploy again%s", good.Number, unverified)
}

// undoInstall removes what a failed first install made, except for a CRD that has instances.
// The namespace stays, since anybody may have put anything into it during the wait.
func (in installer) undoInstall(ctx context.Context, newCRDs []string) (err error) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err := in.release.Helm.Uninstall(ctx); err != nil {
		return err
	}
	// This saves an instance that is created between the count and the deletion.
	deletion := in.saved.NewDeletion(backup.Destroy)
	defer func() { err = errors.Join(err, deletion.Close()) }()
	for _, name := range newCRDs {
		if err := in.deleteUnusedCRD(ctx, name, deletion); err != nil {
			return err
		}
	}
	return nil
}

func (in installer) deleteUnusedCRD(ctx context.Context, name string, deletion *backup.Deletion) error {
	clients := in.release.Kube
	crd, err := clients.CRD(ctx, name)
	if crd == nil || !in.release.Helm.ID().Owns(crd) {
		return err
	}
	instances, err := clients.Instances(ctx, crd)
	if err != nil {
		return err
	}
	if len(instances) > 0 {
		in.progress.Warnf("CRD %s already has instances, so it stays", name)
		return nil
	}
	if _, err := deletion.Save(ctx, []*kube.CRD{crd}); err != nil {
		return err
	}
	if err := clients.CRDs.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(crd.UID))); err != nil {
		return err
	}
	_, err = clients.DrainCRD(ctx, crd, nil)
	return err
}
