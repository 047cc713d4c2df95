package prerequisite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// rank puts what others need first, and webhooks last, as they refuse everything until their pod runs.
func rank(o *manifest.Object) int {
	switch {
	case o.Is(manifest.Namespace, manifest.CRD):
		return 0
	case o.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks):
		return 2
	}
	return 1
}

func (l *Loaded) createObjects(ctx context.Context, client kubernetes.Interface, runsPods bool) error {
	creator, err := kube.NewCreator(l.Config, client)
	if err != nil {
		return err
	}
	for _, o := range slices.SortedStableFunc(slices.Values(l.objects), func(a, b *manifest.Object) int { return rank(a) - rank(b) }) {
		// A dead run's Secret would hold that run's addresses and credentials.
		existing := ownership.Existing(o.Is(manifest.Secret, manifest.ConfigMap))
		if _, err := creator.Create(ctx, o, metav1.NamespaceDefault, l.Owner, existing); err != nil {
			return err
		}
	}
	for _, o := range l.objects {
		var ready wait.ConditionWithContextFunc
		switch {
		case o.Is(manifest.CRD):
			ready = func(context.Context) (bool, error) { return creator.Serves(o.GetName()), nil }
		case o.Is(manifest.Deployment) && runsPods:
			ready = func(ctx context.Context) (bool, error) {
				d, err := client.AppsV1().Deployments(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault)).Get(ctx, o.GetName(), metav1.GetOptions{})
				return err == nil && d.Status.AvailableReplicas >= min(1, ptr.Deref(d.Spec.Replicas, 1)), err
			}
		default:
			continue
		}
		if err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, timeout, true, ready); err != nil {
			return fmt.Errorf("%s: waiting for %s to be ready: %w", o.Source, o, err)
		}
	}
	return nil
}
