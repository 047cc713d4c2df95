package rollout

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestReplicasThatElectInSilenceWaitForTheOldOperatorsLease(t *testing.T) {
	client, err := kubernetes.NewForConfig(testenv.Config(t))
	testenv.Must(t, err)
	leases := client.CoordinationV1().Leases("default")
	lease, err := leases.Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: "silent"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("old-5d-a_1"), LeaseDurationSeconds: new(int32(600)), RenewTime: new(metav1.NowMicro())},
	}, metav1.CreateOptions{})
	testenv.Must(t, err)
	leader := Leader{Client: client, Workload: Workload{Kind: "Deployment", Namespace: "default", Name: "op"}, Predecessors: []string{"old"}}
	pods := []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "op-7f-a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "op-7f-b"}}}
	testenv.Contains(t, leader.awaitedLease(t.Context(), pods, logs{}), `the old pod "old-5d-a_1" holds`)

	lease.Spec.HolderIdentity = new("op-7f-b_2")
	_, err = leases.Update(t.Context(), lease, metav1.UpdateOptions{})
	testenv.Must(t, err)
	if obstacle := leader.awaitedLease(t.Context(), pods, logs{}); obstacle != "" {
		t.Errorf("one replica leads, and yet: %s", obstacle)
	}
}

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
