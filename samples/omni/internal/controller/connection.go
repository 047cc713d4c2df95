package controller

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
	"github.com/operatorhost/operatorhost/samples/omni/internal/omni"
)

func (r Operator) connections() loop[*api.OmniConnection] {
	return loop[*api.OmniConnection]{
		kind: &api.OmniConnection{}, list: &api.OmniConnectionList{}, sync: r.checkConnection,
		watches: []client.Object{&corev1.Secret{}},
		uses:    func(o *api.OmniConnection) []string { return []string{o.Spec.Auth.ServiceAccountSecretRef.Name} },
	}
}

func (r Operator) checkConnection(ctx context.Context, o *api.OmniConnection) (time.Duration, error) {
	o.Status.Endpoint, o.Status.ConnectionRef, o.Status.LastCheckTime = o.Spec.Endpoint, o.Name, new(metav1.Now())
	backend, err := r.connect(ctx, o)
	if err == nil {
		err = backend.Ping(ctx)
	}
	if errors.Is(err, omni.ErrUnauthorized) {
		err = waiting{err}
	}
	if errors.As(err, &waiting{}) {
		setCondition(o, api.Stalled, metav1.ConditionTrue, "BadCredentials", err.Error())
	} else {
		setCondition(o, api.Stalled, metav1.ConditionFalse, "NotStalled", "")
	}
	return resync, report(o, api.Reachable, err)
}

func (r Operator) connect(ctx context.Context, o *api.OmniConnection) (omni.Client, error) {
	ref := o.Spec.Auth.ServiceAccountSecretRef
	key, err := r.secretValue(ctx, o, ref.Name, ref.Key)
	if err != nil {
		return nil, err
	}
	return r.Connect(omni.Connection{Endpoint: o.Spec.Endpoint, Key: strings.TrimSpace(string(key)), InsecureSkipTLSVerify: o.Spec.InsecureSkipTLSVerify}), nil
}

func (r Operator) backendOf(ctx context.Context, cluster *api.OmniCluster) (omni.Client, error) {
	var connection api.OmniConnection
	if err := r.get(ctx, cluster, cluster.Spec.ConnectionRef.Name, &connection); err != nil {
		return nil, err
	}
	return r.connect(ctx, &connection)
}
