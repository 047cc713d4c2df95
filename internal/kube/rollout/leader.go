package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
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
	Client   kubernetes.Interface
	Workload Workload
	// Predecessors are the names of the workloads that this one replaces in a takeover.
	Predecessors []string
	// OwnKinds are the names of the operator's CRDs.
	OwnKinds []string
	// Warn is called at most once, with what could not be made sure of.
	Warn func(string)

	// since is when the pods last changed or began to lead, and pods tells one set of containers from another.
	since  time.Time
	pods   string
	passed bool
}

// Works is a check for kube.Until, for a workload whose rollout is complete.
func (l *Leader) Works(ctx context.Context) error {
	if l.passed {
		return nil
	}
	s, err := l.Workload.read(ctx, l.Client)
	if err != nil {
		return err
	}
	_, pods, err := s.newest(ctx, l.Client)
	if err != nil || len(pods) == 0 {
		return err
	}
	said := readLogs(ctx, l.Client, pods)
	if current := identify(pods); current != l.pods {
		l.pods, l.since = current, time.Now()
	}
	if obstacle := l.awaitedLease(ctx, pods, said); obstacle != "" {
		l.since = time.Now()
		return kube.NotYet("the %s does not lead yet: %s", l.Workload, obstacle)
	}
	denied := stillDenied(ctx, l.Client, said.denials)
	if i := slices.IndexFunc(denied, func(d denial) bool { return slices.Contains(l.OwnKinds, d.resource.String()) }); i >= 0 {
		return fmt.Errorf("the %s cannot work: %s: add that to its role", l.Workload, denied[i])
	}
	switch up := time.Since(l.since); {
	case len(denied) > 0 && !said.workersStarted && up < cacheTime:
		return kube.NotYet("the %s has not started its controllers: %s", l.Workload, denied[0])
	case !said.workersStarted && up < stayTime:
		return kube.NotYet("the %s has only just started", l.Workload)
	case len(denied) > 0:
		l.Warn(fmt.Sprintf("the %s stays up, but %s", l.Workload, denied[0]))
	case said.unread != nil:
		l.Warn(fmt.Sprintf("the %s stays up, but its logs cannot be read, so it is not known to lead: %v", l.Workload, said.unread))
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
	holds := func(lease *coordinationv1.Lease) bool {
		return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return l.heldBy(lease, pod) })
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
		case !holds(lease):
			return fmt.Sprintf("it waits for the leader Lease %s, which %q holds", name, holder)
		}
	}
	if len(said.elections) > 0 {
		return ""
	}
	// The pods may elect in silence. Then a Lease of their predecessor's is theirs to take, once it has expired.
	leases, _ := l.Client.CoordinationV1().Leases(l.Workload.Namespace).List(ctx, metav1.ListOptions{})
	for _, lease := range leases.Items {
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		wait := 2 * time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
		if l.isOldPod(holder) && !holds(&lease) && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < wait {
			return fmt.Sprintf("the old pod %q holds the leader Lease %s", holder, lease.Name)
		}
	}
	return ""
}

// heldBy goes by the holder's name, which starts with its host's, which is its pod's.
func (l *Leader) heldBy(lease *coordinationv1.Lease, pod corev1.Pod) bool {
	if !strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), pod.Name) {
		return false
	}
	if l.Workload.Kind != manifest.StatefulSet.Kind {
		return true
	}
	// Its predecessor had the same name, and had ended before this pod was made. A creation time is cut to the second.
	return lease.Spec.RenewTime != nil && lease.Spec.RenewTime.After(pod.CreationTimestamp.Add(time.Second))
}

// isOldPod tells a pod of this workload or a predecessor, which adds at most a hash and a suffix to its name, from one of a workload with a longer name.
func (l *Leader) isOldPod(holder string) bool {
	pod, _, _ := strings.Cut(holder, "_")
	return slices.ContainsFunc(append([]string{l.Workload.Name}, l.Predecessors...), func(name string) bool {
		rest, found := strings.CutPrefix(pod, name+"-")
		return found && strings.Count(rest, "-") <= 1
	})
}
