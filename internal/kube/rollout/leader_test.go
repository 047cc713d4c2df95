package rollout

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAStatefulPodDoesNotLeadByItsPredecessorsLease(t *testing.T) {
	made := time.Now().Truncate(time.Second)
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "op-0", CreationTimestamp: metav1.NewTime(made)}}
	leader := Leader{Workload: Workload{Kind: "StatefulSet", Name: "op"}}
	for renewed, want := range map[time.Duration]bool{-time.Second: false, time.Second / 2: false, 2 * time.Second: true} {
		lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("op-0_1234"), RenewTime: new(metav1.NewMicroTime(made.Add(renewed))),
		}}
		if got := leader.heldBy(lease, pod); got != want {
			t.Errorf("renewed %s after the pod was made: got %t", renewed, got)
		}
	}
}
