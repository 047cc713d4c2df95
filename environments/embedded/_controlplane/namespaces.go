package main

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/controller/namespace/deletion"
)

// emptyAtOnce begins to empty a namespace as soon as it is deleted. The namespace controller first waits 5 seconds
// for other API servers to hear of that, and here there are none. Whatever this leaves, that controller finishes.
func emptyAtOnce(ctx context.Context, client kubernetes.Interface, objects metadata.Interface) cache.ResourceEventHandler {
	// Making one asks for every kind, which a start need not pay for.
	deleter := sync.OnceValue(func() deletion.NamespacedResourcesDeleterInterface {
		return deletion.NewNamespacedResourcesDeleter(ctx, client.CoreV1().Namespaces(), objects, client.CoreV1(),
			client.Discovery().ServerPreferredNamespacedResources, corev1.FinalizerKubernetes)
	})
	empty := func(object any) {
		if namespace := object.(*corev1.Namespace); namespace.DeletionTimestamp != nil {
			go func() { _ = deleter().Delete(ctx, namespace.Name) }()
		}
	}
	// A namespace may have been deleted before this handler was added.
	return cache.ResourceEventHandlerFuncs{AddFunc: empty, UpdateFunc: func(from, to any) {
		if from.(*corev1.Namespace).DeletionTimestamp == nil {
			empty(to)
		}
	}}
}
