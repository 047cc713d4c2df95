package network

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// addresses tells the cluster's addresses from others, and finds the pod behind one. It asks anew each time, and so follows a replaced pod.
type addresses struct {
	client kubernetes.Interface
	// namespace is where to look for a user who may not look everywhere.
	namespace string

	readRanges sync.Once
	// ranges are those that the cluster names for its pods and Services. Many clusters name only some.
	ranges   []netip.Prefix
	hasNodes bool
	// seen has each address that was once the cluster's, so that it stays so after its pod has gone.
	seen sync.Map
}

// destination is where a connection goes.
type destination struct {
	pod  types.NamespacedName
	port int32
	// apiServer is set in place of those for the Service kubernetes.
	apiServer bool
}

var (
	errOutside = errors.New("it is not the cluster's")
	errNoPod   = errors.New("no ready pod is behind it")
)

// unrouted are the ranges besides the private ones from which clusters take addresses.
var unrouted = []netip.Prefix{
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"),
}

func within(ranges []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(address) })
}

// learnRanges does without what the user may not read, or the server does not serve.
func (a *addresses) learnRanges(ctx context.Context) {
	a.readRanges.Do(func() {
		var texts []string
		nodes, err := a.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		a.hasNodes = err != nil || len(nodes.Items) > 0
		for _, node := range nodes.Items {
			texts = append(texts, node.Spec.PodCIDRs...)
		}
		services, _ := a.client.NetworkingV1().ServiceCIDRs().List(ctx, metav1.ListOptions{})
		for _, r := range services.Items {
			texts = append(texts, r.Spec.CIDRs...)
		}
		for _, text := range texts {
			if r, err := netip.ParsePrefix(text); err == nil {
				a.ranges = append(a.ranges, r)
			}
		}
	})
}

// find fails with errOutside for an address that is not the cluster's.
func (a *addresses) find(ctx context.Context, to netip.AddrPort) (destination, error) {
	a.learnRanges(ctx)
	address := to.Addr()
	_, known := a.seen.Load(address)
	known = known || within(a.ranges, address)
	if !known && !address.IsPrivate() && !within(unrouted, address) {
		return destination{}, errOutside
	}
	found, err := a.findPod(ctx, to)
	if errors.Is(err, errOutside) {
		found, err = a.findService(ctx, to)
	}
	switch {
	case err == nil || errors.Is(err, errNoPod):
		a.seen.Store(address, true)
	case !known:
		// An outside address must not depend on the cluster.
		err = errOutside
	case errors.Is(err, errOutside):
		err = errNoPod
	}
	return found, err
}

// listIn tries the operator's namespace for a user who may not list all.
func listIn[L any](namespace string, list func(namespace string) (L, error)) (L, error) {
	found, err := list(metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		return list(namespace)
	}
	return found, err
}

func (a *addresses) findPod(ctx context.Context, to netip.AddrPort) (destination, error) {
	pods, err := listIn(a.namespace, func(namespace string) (*corev1.PodList, error) {
		return a.client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "status.podIP=" + to.Addr().String()})
	})
	if err != nil {
		return destination{}, err
	}
	for _, pod := range pods.Items {
		// A pod on the host's network has its node's address, and one that has ended keeps an address that is no longer its own.
		if !pod.Spec.HostNetwork && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			return destination{pod: types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, port: int32(to.Port())}, nil
		}
	}
	return destination{}, errOutside
}

func (a *addresses) findService(ctx context.Context, to netip.AddrPort) (destination, error) {
	services, err := listIn(a.namespace, func(namespace string) (*corev1.ServiceList, error) {
		list, err := a.client.CoreV1().Services(namespace).List(ctx, metav1.ListOptions{FieldSelector: "spec.clusterIP=" + to.Addr().String()})
		// A server before 1.31 has no such selector, and none has one for a second address.
		if apierrors.IsBadRequest(err) || (err == nil && len(list.Items) == 0 && to.Addr().Is6()) {
			return a.client.CoreV1().Services(namespace).List(ctx, metav1.ListOptions{})
		}
		return list, err
	})
	if err != nil {
		return destination{}, err
	}
	for _, service := range services.Items {
		if slices.Contains(service.Spec.ClusterIPs, to.Addr().String()) {
			return a.behind(ctx, &service, int32(to.Port()))
		}
	}
	return destination{}, errOutside
}

// behind picks one of a Service's ready pods, as kube-proxy does.
func (a *addresses) behind(ctx context.Context, service *corev1.Service, port int32) (destination, error) {
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port && p.Protocol == corev1.ProtocolTCP })
	if i < 0 {
		return destination{}, errNoPod
	}
	if service.Namespace == metav1.NamespaceDefault && service.Name == "kubernetes" {
		return destination{apiServer: true}, nil
	}
	all, err := slicesOf(ctx, a.client, service)
	if err != nil {
		return destination{}, err
	}
	var ready []destination
	for _, slice := range all {
		for _, target := range slice.Ports {
			for _, endpoint := range readyEndpoints(slice) {
				if ref := endpoint.TargetRef; ref != nil && ref.Kind == "Pod" && ptr.Deref(target.Name, "") == service.Spec.Ports[i].Name {
					ready = append(ready, destination{pod: types.NamespacedName{Namespace: service.Namespace, Name: ref.Name}, port: ptr.Deref(target.Port, 0)})
				}
			}
		}
	}
	if len(ready) == 0 {
		return destination{}, errNoPod
	}
	return ready[rand.IntN(len(ready))], nil
}
