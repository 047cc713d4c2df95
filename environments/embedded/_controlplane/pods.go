package main

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// syncPod takes a pod one step further. The change that it makes brings the pod back for the next.
func (n *node) syncPod(ctx context.Context, pod *corev1.Pod) error {
	pods, want := n.client.CoreV1().Pods(pod.Namespace), pod.DeepCopy()
	switch ended := podutil.IsPodTerminal(pod); {
	case pod.DeletionTimestamp != nil && !ended && len(pod.Finalizers) > 0:
		// Whoever holds it, such as the Job controller, waits for it to end.
		want.Status.Phase = corev1.PodFailed
		setCondition(want, corev1.PodReady, false)
	case pod.DeletionTimestamp != nil:
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	case ended, len(pod.Spec.SchedulingGates) > 0:
		return nil
	case pod.Spec.NodeName == "":
		return pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: nodeName},
		}, metav1.CreateOptions{})
	default:
		if pod.Status.PodIP == "" {
			want.Status.HostIP, want.Status.PodIP = nodeIP, n.addresses.next()
		}
		pretendToRun(want)
	}
	if equality.Semantic.DeepEqual(want, pod) {
		return nil
	}
	_, err := pods.UpdateStatus(ctx, want, metav1.UpdateOptions{})
	return err
}

// pretendToRun makes a pod ready, or successful if it is meant to end, as a Job's is.
func pretendToRun(pod *corev1.Pod) {
	status, stays := &pod.Status, pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	status.Phase, status.ObservedGeneration = corev1.PodSucceeded, pod.Generation
	if stays {
		status.Phase = corev1.PodRunning
	}
	if status.StartTime == nil {
		status.StartTime = new(metav1.Now())
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range pod.Spec.InitContainers {
		sidecar := stays && podutil.IsRestartableInitContainer(&c)
		status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(c, sidecar, *status.StartTime))
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(c, stays, *status.StartTime))
	}
	gated := slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		_, condition := podutil.GetPodCondition(status, gate.ConditionType)
		return condition == nil || condition.Status != corev1.ConditionTrue
	})
	setCondition(pod, corev1.PodScheduled, true)
	setCondition(pod, corev1.PodInitialized, true)
	setCondition(pod, corev1.ContainersReady, stays)
	setCondition(pod, corev1.PodReady, stays && !gated)
}

func containerStatus(c corev1.Container, running bool, since metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: c.Name, Image: c.Image, Ready: running, Started: &running}
	if running {
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: since}
	} else {
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: since, FinishedAt: since}
	}
	return status
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	podutil.UpdatePodCondition(&pod.Status, &condition)
}

// podRanges are reserved for documentation, so an operator that dials a pod reaches no one.
var podRanges = []string{"192.0.2", "198.51.100", "203.0.113"}

// addresses hands them out.
type addresses struct {
	pods corelisters.PodLister
	last int
}

// next repeats an address only when all are taken.
func (a *addresses) next() (ip string) {
	pods, _ := a.pods.List(labels.Everything())
	for range 254 * len(podRanges) {
		ip = fmt.Sprintf("%s.%d", podRanges[a.last/254%len(podRanges)], a.last%254+1)
		a.last++
		if !slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.Status.PodIP == ip }) {
			break
		}
	}
	return ip
}
