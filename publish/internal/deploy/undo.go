package deploy

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/helm"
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
	unverified := ""
	wait := func(_ context.Context, objects []*manifest.Object) error {
		err := kube.Until(command, cleanupTimeout, in.release.Rollout(objects).Ready)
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

// created is what a first install has made.
type created struct {
	// release is false if Helm recorded no revision. It then created nothing, and any release by this name is another deploy's.
	release bool
	crds    []string
	// namespace is nil if it was there before.
	namespace *corev1.Namespace
}

// undoInstall removes what a failed first install made, except for a CRD that has instances, which also keeps the namespace.
func (in installer) undoInstall(ctx context.Context, made created) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	inUse := false
	if made.release {
		if err := in.release.Helm.Uninstall(ctx); err != nil {
			return err
		}
		for _, name := range made.crds {
			kept, err := in.deleteUnusedCRD(ctx, name)
			if err != nil {
				return err
			}
			inUse = inUse || kept
		}
	}
	if made.namespace == nil || inUse {
		return nil
	}
	shared, err := helm.HasReleases(ctx, in.release.Kube, made.namespace.Name)
	if err != nil || shared {
		return err
	}
	sameNamespace := metav1.NewPreconditionDeleteOptions(string(made.namespace.UID))
	return in.release.Kube.Typed.CoreV1().Namespaces().Delete(ctx, made.namespace.Name, *sameNamespace)
}

func (in installer) deleteUnusedCRD(ctx context.Context, name string) (inUse bool, err error) {
	clients := in.release.Kube
	crd, err := clients.CRD(ctx, name)
	if crd == nil || !in.release.Helm.ID().Owns(crd) {
		return false, err
	}
	instances, err := clients.Instances(ctx, crd)
	if err != nil {
		return false, err
	}
	if len(instances) > 0 {
		in.progress.Warnf("CRD %s already has instances, so it stays, and so does the namespace", name)
		return true, nil
	}
	return false, clients.CRDs.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(crd.UID)))
}
