package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
)

const (
	// stayTime is how long an operator must stay up, unless it says sooner that its controllers have started.
	stayTime = 3 * time.Second
	// cacheTime is a little more than controller-runtime waits for a kind that it cannot list, before it exits.
	cacheTime = 130 * time.Second
)

// Leader follows an operator's new pods past their probe, which they pass while they wait for
// the leader Lease and so before they have tried anything. It goes by the Leases and by the pods' logs.
type Leader struct {
	Client     kubernetes.Interface
	Deployment types.NamespacedName
	// OwnKinds are the names of the operator's CRDs.
	OwnKinds []string
	// Warn is called at most once, with what could not be made sure of.
	Warn func(string)

	// since is when the pods last changed or began to lead, and pods tells one set of containers from another.
	since  time.Time
	pods   string
	passed bool
}

// Works is a check for kube.Until, for a Deployment whose rollout is complete.
func (l *Leader) Works(ctx context.Context) error {
	if l.passed {
		return nil
	}
	d, err := l.Client.AppsV1().Deployments(l.Deployment.Namespace).Get(ctx, l.Deployment.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	_, pods, err := Rollout{Client: l.Client}.newest(ctx, d)
	if err != nil || len(pods) == 0 {
		return err
	}
	said := readLogs(ctx, l.Client, pods)
	if current := identify(pods); current != l.pods {
		l.pods, l.since = current, time.Now()
	}
	if obstacle := l.awaitedLease(ctx, pods, said); obstacle != "" {
		l.since = time.Now()
		return kube.NotYet("the Deployment %s does not lead yet: %s", d.Name, obstacle)
	}
	denied := stillDenied(ctx, l.Client, said.denials)
	if i := slices.IndexFunc(denied, func(d denial) bool { return slices.Contains(l.OwnKinds, d.resource.String()) }); i >= 0 {
		return fmt.Errorf("the Deployment %s cannot work: %s: add that to its role", d.Name, denied[i])
	}
	switch up := time.Since(l.since); {
	case len(denied) > 0 && !said.workersStarted && up < cacheTime:
		return kube.NotYet("the Deployment %s has not started its controllers: %s", d.Name, denied[0])
	case !said.workersStarted && up < stayTime:
		return kube.NotYet("the Deployment %s has only just started", d.Name)
	case len(denied) > 0:
		l.Warn(fmt.Sprintf("the Deployment %s stays up, but %s", d.Name, denied[0]))
	case said.unread != nil:
		l.Warn(fmt.Sprintf("the Deployment %s stays up, but its logs cannot be read, so it is not known to lead: %v", d.Name, said.unread))
	}
	l.passed = true
	return nil
}

// Unsure reports whether Works has seen ready pods, and has not passed.
func (l *Leader) Unsure() bool { return l.pods != "" && !l.passed }

func identify(pods []corev1.Pod) string {
	var text strings.Builder
	for _, pod := range pods {
		for _, c := range pod.Status.ContainerStatuses {
			fmt.Fprintln(&text, pod.UID, c.Name, c.RestartCount)
		}
	}
	return text.String()
}

// awaitedLease names a Lease that the pods have asked for, or that an old pod still holds, and that none of them has.
func (l *Leader) awaitedLease(ctx context.Context, pods []corev1.Pod, said logs) string {
	// A holder's name starts with its host's, which is its pod's.
	holds := func(holder string) bool {
		return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return strings.HasPrefix(holder, pod.Name) })
	}
	for name, won := range said.elections {
		if won {
			continue
		}
		lease, err := l.Client.CoordinationV1().Leases(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		switch {
		case err != nil || holder == "":
			return "it waits for the leader Lease " + name.String()
		case !holds(holder):
			return fmt.Sprintf("it waits for the leader Lease %s, which %q holds", name, holder)
		}
	}
	if len(said.elections) > 0 {
		return ""
	}
	// The pods may elect in silence. Then a Lease of their predecessor's is theirs to take, once it has expired.
	leases, _ := l.Client.CoordinationV1().Leases(l.Deployment.Namespace).List(ctx, metav1.ListOptions{})
	for _, lease := range leases.Items {
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		wait := 2 * time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
		if l.isOldPod(holder) && !holds(holder) && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < wait {
			return fmt.Sprintf("the old pod %q holds the leader Lease %s", holder, lease.Name)
		}
	}
	return ""
}

// isOldPod tells a pod of this Deployment, which adds a hash and a suffix to its name, from one of a Deployment with a longer name.
func (l *Leader) isOldPod(holder string) bool {
	pod, _, _ := strings.Cut(holder, "_")
	rest, found := strings.CutPrefix(pod, l.Deployment.Name+"-")
	return found && strings.Count(rest, "-") <= 1
}
