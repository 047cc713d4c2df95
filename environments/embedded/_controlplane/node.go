package main

import (
	"context"
	"errors"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const (
	nodeName = "simulated"
	nodeIP   = "127.0.0.1"
)

// node stands in for the scheduler, a kubelet and a volume provisioner.
type node struct {
	client    kubernetes.Interface
	addresses addresses
}

func startNode(ctx context.Context, client kubernetes.Interface, core coreinformers.Interface) error {
	n := &node{client: client, addresses: addresses{pods: core.Pods().Lister()}}
	return errors.Join(n.register(ctx),
		reconcile(ctx, core.Pods().Informer(), n.syncPod),
		reconcile(ctx, core.PersistentVolumeClaims().Informer(), n.syncClaim))
}

func (n *node) register(ctx context.Context) error {
	nodes := n.client.CoreV1().Nodes()
	registered, err := nodes.Get(ctx, nodeName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		capacity := corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("64"), corev1.ResourceMemory: resource.MustParse("256Gi"), corev1.ResourcePods: resource.MustParse("1000"),
		}
		registered, err = nodes.Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: map[string]string{
				corev1.LabelHostname: nodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
			}},
			Status: corev1.NodeStatus{
				Capacity: capacity, Allocatable: capacity,
				Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodeIP}, {Type: corev1.NodeHostName, Address: nodeName}},
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated", LastTransitionTime: metav1.Now()}},
			},
		}, metav1.CreateOptions{})
	}
	if err != nil || len(registered.Spec.Taints) == 0 {
		return err
	}
	// Admission taints every new node as not ready.
	registered.Spec.Taints = nil
	_, err = nodes.Update(ctx, registered, metav1.UpdateOptions{})
	return err
}

// syncClaim reports every claim as bound, though there is no volume behind it.
func (n *node) syncClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	want := claim.DeepCopy()
	want.Status.Phase, want.Status.AccessModes, want.Status.Capacity = corev1.ClaimBound, claim.Spec.AccessModes, claim.Spec.Resources.Requests
	if equality.Semantic.DeepEqual(want, claim) {
		return nil
	}
	_, err := n.client.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, want, metav1.UpdateOptions{})
	return err
}

// reconcile calls sync, one call at a time, for each object that changes, until it succeeds.
func reconcile[T any](ctx context.Context, informer cache.SharedIndexInformer, sync func(context.Context, T) error) error {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, 5*time.Second))
	add := func(object any) { queue.Add(cache.MetaObjectToName(object.(metav1.Object)).String()) }
	go func() {
		for {
			key, _ := queue.Get()
			var err error
			if object, exists, _ := informer.GetStore().GetByKey(key); exists {
				err = sync(ctx, object.(T))
			}
			if err == nil || apierrors.IsNotFound(err) {
				queue.Forget(key)
			} else {
				klog.ErrorS(err, "The simulated node will try again", "object", key)
				queue.AddRateLimited(key)
			}
			queue.Done(key)
		}
	}()
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, object any) { add(object) }})
	return err
}
