package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
	"github.com/operatorhost/operatorhost/samples/omni/internal/workload"
)

func (r Operator) releases() loop[*api.OmniHelmRelease] {
	return loop[*api.OmniHelmRelease]{
		kind: &api.OmniHelmRelease{}, list: &api.OmniHelmReleaseList{}, finalize: r.uninstall,
		watches: []client.Object{&api.OmniCluster{}, &corev1.Secret{}},
		uses: func(o *api.OmniHelmRelease) []string {
			return []string{o.Spec.ClusterRef.Name, o.Spec.KubeconfigSecretRef.Name}
		},
		sync: func(ctx context.Context, o *api.OmniHelmRelease) (time.Duration, error) {
			err := r.release(ctx, o)
			o.Status.LastError = errorText(err)
			return resync, report(o, api.Released, err)
		},
	}
}

func (r Operator) release(ctx context.Context, o *api.OmniHelmRelease) error {
	if err := r.get(ctx, o, o.Spec.ClusterRef.Name, &api.OmniCluster{}); err != nil {
		return err
	}
	s := &o.Status
	if s.ReleaseName != o.RemoteName() || s.Namespace != o.Spec.Namespace {
		if err := r.uninstall(ctx, o); err != nil {
			return err
		}
	}
	release, last, err := r.openRelease(ctx, o, o.Spec.Namespace, o.RemoteName())
	if err != nil {
		return err
	}
	if last.Number > 0 && !owns(o, last.Labels) {
		return fmt.Errorf("the release %s/%s %w", o.Spec.Namespace, o.RemoteName(), errForeign)
	}
	s.ReleaseName, s.Namespace = o.RemoteName(), o.Spec.Namespace
	labels := map[string]string{ownerUID: string(o.UID), specHash: hash(o.Spec.Chart)}
	if !last.Deployed() || last.Labels[specHash] != labels[specHash] {
		name, act := "Upgrade", release.Upgrade
		if last.Number == 0 {
			name, act = "Install", release.Install
		}
		s.LastAction, s.LastAttemptTime = name, new(metav1.Now())
		if err = act(ctx, o.Spec, labels); err == nil {
			s.LastSuccessTime = new(metav1.Now())
		}
		var readErr error
		last, readErr = release.Last()
		err = errors.Join(err, readErr)
	}
	s.Chart, s.ChartVersion, s.ReleaseRevision, s.ReleaseStatus = last.Chart, last.Version, last.Number, last.Status
	return err
}

func (r Operator) uninstall(ctx context.Context, o *api.OmniHelmRelease) error {
	if o.Spec.DeletionPolicy == api.Orphan || o.Status.ReleaseName == "" {
		return nil
	}
	release, last, err := r.openRelease(ctx, o, o.Status.Namespace, o.Status.ReleaseName)
	if err != nil {
		return fmt.Errorf("uninstalling, which the Orphan policy would skip: %w", err)
	}
	if !owns(o, last.Labels) {
		return nil
	}
	return release.Uninstall(o.Spec)
}

func (r Operator) openRelease(
	ctx context.Context, o *api.OmniHelmRelease, namespace, name string,
) (release workload.Release, last workload.Revision, err error) {
	config, err := r.workloadConfig(ctx, o, o.Spec.KubeconfigSecretRef)
	if err == nil {
		release, err = workload.OpenRelease(config, namespace, name)
	}
	if err == nil {
		last, err = release.Last()
	}
	return release, last, err
}
