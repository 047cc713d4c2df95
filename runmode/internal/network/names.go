package network

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// names does what the cluster's DNS and a pod's search path do together.
type names struct {
	client kubernetes.Interface
	// namespace is the operator's.
	namespace string
}

// record is what one of the cluster's names stands for. It has no addresses if there is no such name.
type record struct {
	addresses []netip.Addr
	// outside says that the addresses are an ExternalName's.
	outside bool
	// targets are for a query for SRV records.
	targets []target
}

type target struct {
	host string
	port int32
}

const clusterDomain = "cluster.local"

// lookUp returns nil for a name that is not the cluster's.
func (n names) lookUp(ctx context.Context, host string) (*record, error) {
	labels := strings.Split(strings.ToLower(strings.TrimSuffix(host, ".")), ".")
	// The machine's own search domains may have been added to such a name.
	certain := labels[len(labels)-1] == "svc" || strings.Contains("."+strings.Join(labels, ".")+".", "."+clusterDomain+".")
	if certain && len(labels) >= 3 && labels[2] == "pod" {
		if address, err := netip.ParseAddr(strings.ReplaceAll(labels[0], "-", ".")); err == nil {
			return &record{addresses: []netip.Addr{address}}, nil
		}
	}
	var portName string
	if len(labels) > 2 && strings.HasPrefix(labels[0], "_") {
		portName, labels = labels[0][1:], labels[2:]
	}
	// A pod tries its own namespace first.
	tries := [][]string{append(slices.Clone(labels), n.namespace), labels}
	if end := slices.Index(labels, "svc"); end >= 2 {
		tries = [][]string{labels[:end]}
	}
	for _, name := range tries {
		found, err := n.service(ctx, name, portName)
		switch {
		case found != nil:
			return found, nil
		// An outside name must not depend on the cluster.
		case err != nil && certain:
			return nil, err
		}
	}
	if certain {
		return &record{}, nil
	}
	return nil, nil
}

// service takes [POD.]SERVICE.NAMESPACE, and returns nil if there is none such.
func (n names) service(ctx context.Context, labels []string, portName string) (*record, error) {
	invalid := func(label string) bool { return len(validation.IsDNS1123Label(label)) > 0 }
	if len(labels) < 2 || len(labels) > 3 || slices.ContainsFunc(labels, invalid) {
		return nil, nil
	}
	last := len(labels) - 1
	service, err := n.client.CoreV1().Services(labels[last]).Get(ctx, labels[last-1], metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case len(labels) == 3:
		return n.endpoints(ctx, service, labels[0], portName)
	case service.Spec.ClusterIP == corev1.ClusterIPNone:
		return n.endpoints(ctx, service, "", portName)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return n.alias(ctx, service.Spec.ExternalName)
	}
	found := &record{addresses: parseAll(service.Spec.ClusterIPs)}
	for _, port := range service.Spec.Ports {
		if portName == "" || port.Name == portName {
			found.targets = append(found.targets, target{fullName(service), port.Port})
		}
	}
	return found, nil
}

// alias follows an ExternalName. One that names a Service is followed only so far, which ends a loop.
func (n names) alias(ctx context.Context, host string) (*record, error) {
	if ctx.Value(followed{}) != nil {
		return &record{}, nil
	}
	if found, err := n.lookUp(context.WithValue(ctx, followed{}, true), host); found != nil || err != nil {
		return found, err
	}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i := range addresses {
		addresses[i] = addresses[i].Unmap()
	}
	return &record{addresses: addresses, outside: true}, nil
}

type followed struct{}

func fullName(s *corev1.Service) string {
	return s.Name + "." + s.Namespace + ".svc." + clusterDomain + "."
}

// endpoints returns those of a Service that are ready: all, or that of one pod.
func (n names) endpoints(ctx context.Context, service *corev1.Service, pod, portName string) (*record, error) {
	all, err := slicesOf(ctx, n.client, service)
	if err != nil {
		return nil, err
	}
	found := &record{}
	for _, slice := range all {
		for _, endpoint := range readyEndpoints(slice) {
			name := ptr.Deref(endpoint.Hostname, strings.NewReplacer(".", "-", ":", "-").Replace(endpoint.Addresses[0]))
			if pod != "" && name != pod {
				continue
			}
			found.addresses = append(found.addresses, parseAll(endpoint.Addresses)...)
			for _, port := range slice.Ports {
				if portName == "" || ptr.Deref(port.Name, "") == portName {
					found.targets = append(found.targets, target{name + "." + fullName(service), ptr.Deref(port.Port, 0)})
				}
			}
		}
	}
	return found, nil
}

func slicesOf(ctx context.Context, client kubernetes.Interface, service *corev1.Service) ([]discoveryv1.EndpointSlice, error) {
	list, err := client.DiscoveryV1().EndpointSlices(service.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name})
	return list.Items, err
}

func readyEndpoints(slice discoveryv1.EndpointSlice) []discoveryv1.Endpoint {
	return slices.DeleteFunc(slices.Clone(slice.Endpoints), func(e discoveryv1.Endpoint) bool {
		return len(e.Addresses) == 0 || !ptr.Deref(e.Conditions.Ready, true)
	})
}

func parseAll(texts []string) (addresses []netip.Addr) {
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
