package rollout

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Workload names a Deployment, a StatefulSet or a DaemonSet.
type Workload struct{ Kind, Namespace, Name string }

// WorkloadOf names an object of one of those kinds.
func WorkloadOf(o *manifest.Object) Workload {
	return Workload{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

func (w Workload) String() string { return w.Kind + " " + w.Name }

// state is how far a workload's rollout has come, whatever its kind.
type state struct {
	metav1.Object
	selector          *metav1.LabelSelector
	wanted, available int32
	// observed says that the status is about the present spec.
	observed bool
	// complete is stricter than Helm's check, which lets old pods and unavailable ones pass.
	complete bool
	// givenUp is the controller's reason, if it has given up.
	givenUp string
}

func (w Workload) read(ctx context.Context, client kubernetes.Interface) (state, error) {
	switch apps := client.AppsV1(); w.Kind {
	case manifest.StatefulSet.Kind:
		set, err := apps.StatefulSets(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{})
		if err != nil {
			return state{}, err
		}
		return statefulSetState(set), nil
	case manifest.DaemonSet.Kind:
		set, err := apps.DaemonSets(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{})
		if err != nil {
			return state{}, err
		}
		return daemonSetState(set), nil
	default:
		d, err := apps.Deployments(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{})
		if err != nil {
			return state{}, err
		}
		return deploymentState(d), nil
	}
}

func deploymentState(d *appsv1.Deployment) state {
	s := state{
		Object: d, selector: d.Spec.Selector, wanted: ptr.Deref(d.Spec.Replicas, 1), available: d.Status.AvailableReplicas,
		observed: d.Status.ObservedGeneration >= d.Generation,
	}
	s.complete = d.Spec.Paused || s.observed && d.Status.UpdatedReplicas == s.wanted && d.Status.Replicas == s.wanted && s.available == s.wanted
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded" {
			s.givenUp = c.Message
		}
	}
	return s
}

func statefulSetState(set *appsv1.StatefulSet) state {
	s := state{
		Object: set, selector: set.Spec.Selector, wanted: ptr.Deref(set.Spec.Replicas, 1), available: set.Status.AvailableReplicas,
		observed: set.Status.ObservedGeneration >= set.Generation,
	}
	s.complete = s.observed && set.Status.UpdatedReplicas >= s.wanted-heldBack(set) && set.Status.Replicas == s.wanted && s.available == s.wanted
	return s
}

// heldBack is the number of pods that the set's strategy does not replace.
func heldBack(set *appsv1.StatefulSet) int32 {
	switch strategy := set.Spec.UpdateStrategy; {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return ptr.Deref(set.Spec.Replicas, 1)
	case strategy.RollingUpdate != nil:
		return ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	return 0
}

func daemonSetState(set *appsv1.DaemonSet) state {
	s := state{
		Object: set, selector: set.Spec.Selector, wanted: set.Status.DesiredNumberScheduled, available: set.Status.NumberAvailable,
		observed: set.Status.ObservedGeneration >= set.Generation,
	}
	updated := set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType || set.Status.UpdatedNumberScheduled == s.wanted
	s.complete = s.observed && updated && s.available == s.wanted
	return s
}

// newest returns what makes the workload's current pods, if that is there yet, and
// those pods. Older pods may be failing, which is what a deploy is there to fix.
func (s state) newest(ctx context.Context, client kubernetes.Interface) (metav1.Object, []corev1.Pod, error) {
	owner, current := s.Object, func(corev1.Pod) bool { return true }
	switch o := s.Object.(type) {
	case *appsv1.StatefulSet:
		current = func(pod corev1.Pod) bool {
			return pod.Labels[appsv1.StatefulSetRevisionLabel] == o.Status.UpdateRevision
		}
	case *appsv1.DaemonSet:
		generation := o.Annotations[appsv1.DeprecatedTemplateGeneration]
		current = func(pod corev1.Pod) bool { return pod.Labels["pod-template-generation"] == generation }
	case *appsv1.Deployment:
		const revision = "deployment.kubernetes.io/revision"
		sets, err := client.AppsV1().ReplicaSets(o.Namespace).List(ctx, selectedBy(s.selector))
		if err != nil {
			return nil, nil, err
		}
		i := slices.IndexFunc(sets.Items, func(set appsv1.ReplicaSet) bool {
			return metav1.IsControlledBy(&set, o) && set.Annotations[revision] == o.Annotations[revision]
		})
		if i < 0 {
			return nil, nil, nil
		}
		owner = &sets.Items[i]
	}
	pods, err := client.CoreV1().Pods(s.GetNamespace()).List(ctx, selectedBy(s.selector))
	if err != nil {
		return nil, nil, err
	}
	return owner, slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return !metav1.IsControlledBy(&pod, owner) || pod.DeletionTimestamp != nil || !current(pod)
	}), nil
}
