package pod

import (
	"cmp"
	"net"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// Checks returns what the agent asks of a program, from inside the pod. Of a gRPC probe it asks only for the port, and an exec probe is left to the kubelet.
func (c *Container) Checks(spec *corev1.Container, webhookPorts []int32) []protocol.Check {
	address := func(host string, port int32) string {
		return net.JoinHostPort(cmp.Or(host, c.ip), strconv.Itoa(int(port)))
	}
	var checks []protocol.Check
	for _, port := range webhookPorts {
		checks = append(checks, protocol.Check{Address: address("", port), TLS: true})
	}
	switch probe := spec.ReadinessProbe; {
	case probe == nil:
	case probe.HTTPGet != nil:
		get, headers := probe.HTTPGet, http.Header{}
		for _, header := range get.HTTPHeaders {
			headers.Add(header.Name, header.Value)
		}
		scheme := strings.ToLower(string(cmp.Or(get.Scheme, corev1.URISchemeHTTP)))
		url := scheme + "://" + address(get.Host, launch.ContainerPort(spec, get.Port)) + "/" + strings.TrimPrefix(get.Path, "/")
		checks = append(checks, protocol.Check{URL: url, Headers: headers})
	case probe.TCPSocket != nil:
		checks = append(checks, protocol.Check{Address: address(probe.TCPSocket.Host, launch.ContainerPort(spec, probe.TCPSocket.Port))})
	case probe.GRPC != nil:
		checks = append(checks, protocol.Check{Address: address("", probe.GRPC.Port)})
	}
	return checks
}
