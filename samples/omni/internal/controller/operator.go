// Package controller reconciles the omni sample's kinds.
package controller

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
	"github.com/operatorhost/operatorhost/samples/omni/internal/omni"
	"github.com/operatorhost/operatorhost/samples/omni/internal/workload"
)

// +kubebuilder:rbac:groups=omni.operatorhost.dev,resources=omniconnections;omnicontrolplanes;omniworkers;omnimachines,verbs=get;list;watch
// +kubebuilder:rbac:groups=omni.operatorhost.dev,resources=omniclusters;omnikubeconfigexports;omnihelmreleases;omnisecretsyncs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=omni.operatorhost.dev,resources=omniconnections/status;omniclusters/status;omnicontrolplanes/status;omniworkers/status;omnimachines/status;omnikubeconfigexports/status;omnihelmreleases/status;omnisecretsyncs/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete

const (
	prefix    = "omni.operatorhost.dev/"
	ownerUID  = prefix + "owner-uid"
	ownerName = prefix + "owner-name"
	specHash  = prefix + "spec-hash"

	// resync is how often things outside this cluster, which cannot be watched, are looked at again.
	resync = 5 * time.Minute
)

// Operator is what the controllers share.
type Operator struct {
	// Client must not be cached: no Secret is then kept in memory, and a stale read never issues a second credential.
	Client  client.Client
	Connect func(omni.Connection) omni.Client
	// TemplateDir holds every cluster's templateRoot.
	TemplateDir string
}

// Register adds a controller for each kind.
func (r Operator) Register(manager ctrl.Manager) error {
	return errors.Join(
		r.connections().register(manager, r.Client),
		r.clusters().register(manager, r.Client),
		children(r, &api.OmniControlPlane{}, &api.OmniControlPlaneList{}).register(manager, r.Client),
		children(r, &api.OmniWorkers{}, &api.OmniWorkersList{}).register(manager, r.Client),
		children(r, &api.OmniMachine{}, &api.OmniMachineList{}).register(manager, r.Client),
		r.exports().register(manager, r.Client),
		r.releases().register(manager, r.Client),
		r.secretSyncs().register(manager, r.Client),
	)
}

// get reads an object that another refers to.
func (r Operator) get(ctx context.Context, from client.Object, name string, into client.Object) error {
	err := r.Client.Get(ctx, client.ObjectKey{Namespace: from.GetNamespace(), Name: name}, into)
	if apierrors.IsNotFound(err) {
		return waiting{fmt.Errorf("%w: create it", err)}
	}
	return err
}

func (r Operator) secretValue(ctx context.Context, from client.Object, name, key string) ([]byte, error) {
	var secret corev1.Secret
	if err := r.get(ctx, from, name, &secret); err != nil {
		return nil, err
	}
	if len(secret.Data[key]) == 0 {
		return nil, waiting{fmt.Errorf("the Secret %s has no key %s: add it", name, key)}
	}
	return secret.Data[key], nil
}

func (r Operator) workloadConfig(ctx context.Context, from client.Object, ref api.KubeconfigRef) (*rest.Config, error) {
	kubeconfig, err := r.secretValue(ctx, from, ref.Name, ref.Key)
	if err != nil {
		return nil, err
	}
	return workload.Config(kubeconfig)
}

// owns goes by a label, since an owner reference can neither cross clusters nor honour the Orphan policy.
func owns(owner client.Object, labels map[string]string) bool {
	return labels[ownerUID] == string(owner.GetUID())
}

// readOwned returns a Secret to write to, which has no UID if it is yet to be created.
func readOwned(ctx context.Context, c client.Client, owner client.Object, namespace, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret)
	if err == nil && !owns(owner, secret.Labels) {
		return nil, fmt.Errorf("the Secret %s/%s %w", namespace, name, errForeign)
	}
	secret.Namespace, secret.Name = namespace, name
	return secret, client.IgnoreNotFound(err)
}

var errForeign = errors.New("belongs to someone else: remove it, or choose another name")

func save(ctx context.Context, c client.Client, secret *corev1.Secret) error {
	if secret.UID == "" {
		return c.Create(ctx, secret)
	}
	return c.Update(ctx, secret)
}

func deleteOwned(ctx context.Context, c client.Client, owner client.Object, namespace, name string) error {
	secret, err := readOwned(ctx, c, owner, namespace, name)
	if errors.Is(err, errForeign) {
		return nil
	} else if err != nil || secret.UID == "" {
		return err
	}
	return client.IgnoreNotFound(c.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}))
}

// hash is short enough for a label.
func hash(values ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(values) // All of them came from JSON.
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
