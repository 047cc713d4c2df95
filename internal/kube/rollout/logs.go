package rollout

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// maxLog is the start of a log, where an operator says how it came up.
const maxLog = 1 << 20

// logs is what a workload's pods have said of their start.
type logs struct {
	// elections says, for each Lease that was asked for, whether a pod has won it.
	elections map[types.NamespacedName]bool
	// workersStarted says that a controller's caches are filled.
	workersStarted bool
	denials        []denial
	// unread is why some log could not be read.
	unread error
}

// denial is a list or a watch that RBAC refused.
type denial struct {
	user, verb, namespace string
	resource              schema.GroupResource
}

func (d denial) String() string { return fmt.Sprintf("%s may not %s %s", d.user, d.verb, d.resource) }

// deniedLine is the API server's wording, once a log's escapes are taken out.
var deniedLine = regexp.MustCompile(`User "([^"]+)" cannot (list|watch) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?`)

func readLogs(ctx context.Context, client kubernetes.Interface, pods []corev1.Pod) logs {
	said := logs{elections: map[types.NamespacedName]bool{}}
	for _, pod := range pods {
		for _, c := range pod.Spec.Containers {
			options := &corev1.PodLogOptions{Container: c.Name, LimitBytes: new(int64(maxLog))}
			text, err := client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
			if err != nil {
				said.unread = err
			}
			for line := range strings.Lines(string(text)) {
				said.add(line)
			}
		}
	}
	return said
}

func (l *logs) add(line string) {
	if lease, won, ok := kube.ParseElection(line); ok {
		l.elections[lease] = l.elections[lease] || won
	}
	l.workersStarted = l.workersStarted || strings.Contains(line, "Starting workers")
	if m := deniedLine.FindStringSubmatch(strings.ReplaceAll(line, `\`, "")); m != nil {
		d := denial{user: m[1], verb: m[2], resource: schema.GroupResource{Resource: m[3], Group: m[4]}, namespace: m[5]}
		if !slices.Contains(l.denials, d) {
			l.denials = append(l.denials, d)
		}
	}
}

// stillDenied leaves out what was refused only because the pod started before its role was in effect.
func stillDenied(ctx context.Context, client kubernetes.Interface, denials []denial) []denial {
	return slices.DeleteFunc(denials, func(d denial) bool {
		account := strings.Split(d.user, ":")
		groups := []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account[max(len(account)-2, 0)]}
		review, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: d.user, Groups: groups, ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: d.verb, Group: d.resource.Group, Resource: d.resource.Resource, Namespace: d.namespace,
			}},
		}, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed
	})
}
