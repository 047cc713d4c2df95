package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
)

func (r Operator) secretSyncs() loop[*api.OmniSecretSync] {
	return loop[*api.OmniSecretSync]{
		kind: &api.OmniSecretSync{}, list: &api.OmniSecretSyncList{}, sync: r.syncSecret, finalize: r.deleteCopy,
		watches: []client.Object{&api.OmniCluster{}, &corev1.Secret{}},
		uses: func(o *api.OmniSecretSync) []string {
			return []string{o.Spec.ClusterRef.Name, o.Spec.KubeconfigSecretRef.Name, o.Spec.SourceSecretRef.Name}
		},
	}
}

func (r Operator) syncSecret(ctx context.Context, o *api.OmniSecretSync) (time.Duration, error) {
	o.Status.LastAttemptTime = new(metav1.Now())
	err := report(o, api.Accepted, r.get(ctx, o, o.Spec.ClusterRef.Name, &api.OmniCluster{}))
	if err == nil {
		err = r.copySecret(ctx, o)
	}
	o.Status.LastError = errorText(err)
	return resync, report(o, api.Synced, err)
}

func (r Operator) copySecret(ctx context.Context, o *api.OmniSecretSync) error {
	var source corev1.Secret
	if err := r.get(ctx, o, o.Spec.SourceSecretRef.Name, &source); err != nil {
		return err
	}
	remote, err := r.workloadClient(ctx, o)
	if err != nil {
		return err
	}
	s, target, secretType := &o.Status, o.Spec.TargetSecretRef, cmp.Or(o.Spec.Type, source.Type)
	if o.Spec.CreateNamespace {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: target.Namespace}}
		if err := remote.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	secret, err := readOwned(ctx, remote, o, target.Namespace, target.Name)
	if err != nil {
		return err
	}
	retyped := secret.UID != "" && secret.Type != secretType
	secret.Type, secret.Data = secretType, source.Data
	secret.Labels, secret.Annotations = maps.Clone(o.Spec.Labels), maps.Clone(o.Spec.Annotations)
	metav1.SetMetaDataLabel(&secret.ObjectMeta, ownerUID, string(o.UID))
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, ownerName, o.Namespace+"/"+o.Name)
	if retyped {
		// A Secret's type cannot change. The dry run shows that the new one is valid before the old one goes.
		secret.UID, secret.ResourceVersion = "", ""
		if err := remote.Create(ctx, secret.DeepCopy(), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		if err := deleteOwned(ctx, remote, o, target.Namespace, target.Name); err != nil {
			return err
		}
	}
	if err := save(ctx, remote, secret); err != nil {
		return err
	}
	if s.TargetSecretName != target.Name || s.TargetSecretNamespace != target.Namespace {
		if err := r.deleteCopy(ctx, o); err != nil {
			return err
		}
	}
	s.SourceSecretName, s.TargetSecretName, s.TargetSecretNamespace = source.Name, target.Name, target.Namespace
	s.TargetSecretType, s.ContentHash, s.LastSyncTime = secretType, hash(secretType, source.Data), new(metav1.Now())
	return nil
}

func (r Operator) deleteCopy(ctx context.Context, o *api.OmniSecretSync) error {
	if o.Spec.DeletionPolicy == api.Orphan || o.Status.TargetSecretName == "" {
		return nil
	}
	remote, err := r.workloadClient(ctx, o)
	if err != nil {
		return fmt.Errorf("deleting the copy, which the Orphan policy would skip: %w", err)
	}
	return deleteOwned(ctx, remote, o, o.Status.TargetSecretNamespace, o.Status.TargetSecretName)
}

func (r Operator) workloadClient(ctx context.Context, o *api.OmniSecretSync) (client.Client, error) {
	config, err := r.workloadConfig(ctx, o, o.Spec.KubeconfigSecretRef)
	if err != nil {
		return nil, err
	}
	config.Timeout = 30 * time.Second
	return client.New(config, client.Options{})
}
