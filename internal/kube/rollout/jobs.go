package rollout

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
)

func (r Rollout) jobsComplete(ctx context.Context) error {
	var pending error
	for _, name := range r.Jobs {
		job, err := r.Client.BatchV1().Jobs(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if failed := jobCondition(job, batchv1.JobFailed); failed != nil {
			return fmt.Errorf("the Job %s failed: %s", job.Name, failed.Message)
		}
		if jobCondition(job, batchv1.JobComplete) != nil {
			continue
		}
		pending = kube.NotYet("the Job %s has not completed", job.Name)
		if reason := hopelessPods(r.lastPod(ctx, job)); reason != "" {
			return fmt.Errorf("the Job %s cannot complete: %s", job.Name, reason)
		}
	}
	return pending
}

func jobCondition(job *batchv1.Job, kind batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Type == kind && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// lastPod returns the Job's latest attempt, if it can be read.
func (r Rollout) lastPod(ctx context.Context, job *batchv1.Job) []corev1.Pod {
	pods, err := r.Client.CoreV1().Pods(job.Namespace).List(ctx, selectedBy(job.Spec.Selector))
	if err != nil || len(pods.Items) == 0 {
		return nil
	}
	byAge := func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }
	return []corev1.Pod{slices.MaxFunc(pods.Items, byAge)}
}

func (r Rollout) explainJobs(ctx context.Context) (lines []string) {
	for _, name := range r.Jobs {
		job, err := r.Client.BatchV1().Jobs(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil || jobCondition(job, batchv1.JobComplete) != nil {
			continue
		}
		lines = append(lines, fmt.Sprintf("Job %s has not completed", job.Name))
		lines = append(lines, r.events(ctx, job)...)
		for _, pod := range r.lastPod(ctx, job) {
			lines = slices.Concat(lines, r.events(ctx, &pod), r.logs(ctx, pod, pod.Spec.Containers[0].Name))
		}
	}
	return lines
}
