package rollout

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Explain returns the warning events and the last logs of what is not ready,
// or with all, of every pod. It leaves out what it cannot read.
func (r Rollout) Explain(ctx context.Context, all bool) string {
	lines := r.explainJobs(ctx)
	for _, w := range r.Workloads {
		s, err := w.read(ctx, r.Client)
		if err != nil || s.complete && !all {
			continue
		}
		lines = append(lines, fmt.Sprintf("%s has %d of %d pods available", w, s.available, s.wanted))
		set, pods, err := s.newest(ctx, r.Client)
		if err != nil || set == nil {
			continue
		}
		lines = append(lines, r.events(ctx, set)...)
		for _, pod := range pods {
			lines = append(lines, r.events(ctx, &pod)...)
			for _, c := range containers(pod) {
				if !c.Ready || all {
					lines = append(lines, r.logs(ctx, pod, c.Name)...)
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

func (r Rollout) events(ctx context.Context, o metav1.Object) []string {
	events, err := r.Client.CoreV1().Events(o.GetNamespace()).List(ctx, metav1.ListOptions{
		FieldSelector: "type=Warning,involvedObject.uid=" + string(o.GetUID()),
	})
	if err != nil {
		return nil
	}
	var lines []string
	for _, event := range events.Items {
		lines = append(lines, fmt.Sprintf("  %s: %s: %s", o.GetName(), event.Reason, event.Message))
	}
	return lines
}

// logs also shows the container's previous start if the present one has not yet said what is wrong.
func (r Rollout) logs(ctx context.Context, pod corev1.Pod, container string) (shown []string) {
	for _, previous := range []bool{false, true} {
		text, err := r.Client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
			Container: container, Previous: previous, TailLines: ptr.To[int64](searchedLines),
		}).DoRaw(ctx)
		if err != nil || len(text) == 0 {
			continue
		}
		title := fmt.Sprintf("  %s: the last logs of container %s:", pod.Name, container)
		if shown != nil {
			title = "  and those before its restart:"
		}
		shown = append(shown, title)
		lines := strings.Split(strings.TrimRight(strings.ReplaceAll(string(text), "\r", ""), "\n"), "\n")
		for _, line := range excerpt(lines) {
			shown = append(shown, "    "+line)
		}
		if len(causes(lines)) > 0 {
			break
		}
	}
	return shown
}
