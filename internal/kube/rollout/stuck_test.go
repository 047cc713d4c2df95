package rollout

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhatTheKubeletRetriesGetsAMinute(t *testing.T) {
	for reason, atOnce := range map[string]bool{
		"InvalidImageName": true, "ErrImageNeverPull": true, "ImagePullBackOff": false, "CreateContainerConfigError": false,
	} {
		for age, want := range map[time.Duration]bool{time.Second: atOnce, 2 * time.Minute: true} {
			state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
			pod := corev1.Pod{Status: corev1.PodStatus{
				StartTime:         new(metav1.NewTime(time.Now().Add(-age))),
				ContainerStatuses: []corev1.ContainerStatus{{State: state}},
			}}
			if got := hopelessPods([]corev1.Pod{pod}); (got != "") != want {
				t.Errorf("%s after %s: %q", reason, age, got)
			}
		}
	}
}
