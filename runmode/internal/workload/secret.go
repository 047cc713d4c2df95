package workload

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/operatorhost/operatorhost/internal/store"
)

// mountSecret keeps a folder in step with a Secret until done, as the kubelet would.
// An operator that makes its own certificate writes it to the Secret, and waits for it to appear in the folder.
func mountSecret(done <-chan struct{}, secrets typedcorev1.SecretInterface, name, dir string) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		<-done
		cancel()
	}()
	selector := fields.OneTermEqualSelector("metadata.name", name).String()
	one := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = selector
			return secrets.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = selector
			return secrets.Watch(ctx, options)
		},
	}
	_, _ = watchtools.UntilWithSync(ctx, one, &corev1.Secret{}, nil, func(change watch.Event) (bool, error) {
		secret, ok := change.Object.(*corev1.Secret)
		if !ok || change.Type == watch.Deleted {
			return false, nil
		}
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			if len(secret.Data[key]) > 0 {
				// The operator reports a file that does not come.
				_ = store.WriteFile(filepath.Join(dir, key), secret.Data[key])
			}
		}
		return false, nil
	})
}
