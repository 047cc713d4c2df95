package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
	"github.com/operatorhost/operatorhost/samples/omni/internal/omni"
)

const (
	clusterName    = prefix + "cluster-name"
	kubeconfigHash = prefix + "kubeconfig-hash"
	expirationTime = prefix + "expiration-time"
	rotationTime   = prefix + "last-rotation-time"
)

func (r Operator) exports() loop[*api.OmniKubeconfigExport] {
	return loop[*api.OmniKubeconfigExport]{
		kind: &api.OmniKubeconfigExport{}, list: &api.OmniKubeconfigExportList{}, sync: r.syncExport, finalize: r.deleteExport,
		watches: []client.Object{&api.OmniCluster{}, &corev1.Secret{}},
		uses: func(o *api.OmniKubeconfigExport) []string {
			return []string{o.Spec.ClusterRef.Name, o.Spec.TargetSecretRef.Name}
		},
	}
}

func (r Operator) syncExport(ctx context.Context, o *api.OmniKubeconfigExport) (time.Duration, error) {
	var cluster api.OmniCluster
	err := o.Validate() // The guard on system:masters must hold with the webhook off too.
	if err != nil {
		err = waiting{err}
	} else {
		err = r.get(ctx, o, o.Spec.ClusterRef.Name, &cluster)
	}
	if report(o, api.Accepted, err) == nil {
		err = r.export(ctx, o, &cluster)
	}
	if report(o, api.Exported, err) != nil {
		return 0, err
	}
	return max(time.Until(o.Status.NextRotationTime.Time), time.Second), nil
}

// export goes by what the Secret records, so that a restart or a lost status rotates nothing.
func (r Operator) export(ctx context.Context, o *api.OmniKubeconfigExport, cluster *api.OmniCluster) error {
	target, account := o.Spec.TargetSecretRef, o.Spec.ServiceAccount
	secret, err := readOwned(ctx, r.Client, o, o.Namespace, target.Name)
	if err != nil {
		return err
	}
	recorded := func(key string) time.Time {
		at, _ := time.Parse(time.RFC3339, secret.Annotations[key]) // If it is missing, it is long ago.
		return at
	}
	rotation := func() time.Time { return recorded(expirationTime).Add(-o.Spec.RenewBefore.Duration) }
	request := omni.KubeconfigRequest{User: account.User, Groups: slices.Sorted(slices.Values(account.Groups)), TTL: o.Spec.TTL.Duration}
	identity := hash(request, target.Key, cluster.RemoteName())

	if secret.Annotations[specHash] != identity || secret.Annotations[kubeconfigHash] != hash(secret.Data[target.Key]) || !time.Now().Before(rotation()) {
		if cluster.Status.Phase != omni.Running {
			return waiting{fmt.Errorf("the OmniCluster %s is not running: see its conditions", cluster.Name)}
		}
		backend, err := r.backendOf(ctx, cluster)
		if err != nil {
			return fmt.Errorf("connecting: %s", err.Error()) // The connection is not watched, so this is to be retried.
		}
		issued, err := backend.Kubeconfig(ctx, cluster.RemoteName(), request)
		if err != nil {
			return err
		}
		secret.Data = map[string][]byte{target.Key: issued.Data}
		metav1.SetMetaDataLabel(&secret.ObjectMeta, ownerUID, string(o.UID))
		for key, value := range map[string]string{
			ownerName: o.Name, clusterName: cluster.RemoteName(), specHash: identity, kubeconfigHash: hash(issued.Data),
			expirationTime: issued.Expires.UTC().Format(time.RFC3339), rotationTime: time.Now().UTC().Format(time.RFC3339),
		} {
			metav1.SetMetaDataAnnotation(&secret.ObjectMeta, key, value)
		}
		if err := save(ctx, r.Client, secret); err != nil {
			return err
		}
	}
	s := &o.Status
	if s.TargetSecretName != target.Name {
		if err := r.deleteExport(ctx, o); err != nil {
			return err
		}
	}
	s.TargetSecretName, s.TargetSecretKey, s.KubeconfigHash = target.Name, target.Key, secret.Annotations[kubeconfigHash]
	s.ExpirationTime, s.LastRotationTime = &metav1.Time{Time: recorded(expirationTime)}, &metav1.Time{Time: recorded(rotationTime)}
	s.NextRotationTime = &metav1.Time{Time: rotation()}
	return nil
}

func (r Operator) deleteExport(ctx context.Context, o *api.OmniKubeconfigExport) error {
	if o.Spec.DeletionPolicy == api.Orphan || o.Status.TargetSecretName == "" {
		return nil
	}
	return deleteOwned(ctx, r.Client, o, o.Namespace, o.Status.TargetSecretName)
}
