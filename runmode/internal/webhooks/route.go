package webhooks

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
)

// Route is a way for an API server to reach this machine.
type Route struct {
	// Host is the name or address that the API server calls.
	Host string
	// Listen is the address, with a port that may be 0, on which such calls arrive.
	Listen string
}

func at(ip string) Route { return Route{Host: ip, Listen: net.JoinHostPort(ip, "0")} }

// Routes lists the likely routes, the narrowest first. None listens on all interfaces.
func Routes(ctx context.Context, client kubernetes.Interface, server string, local bool) []Route {
	var servers []netip.Addr
	if endpoints, err := client.DiscoveryV1().EndpointSlices("default").Get(ctx, "kubernetes", metav1.GetOptions{}); err == nil {
		for _, endpoint := range endpoints.Endpoints {
			for _, address := range endpoint.Addresses {
				if ip, err := netip.ParseAddr(address); err == nil {
					servers = append(servers, ip)
				}
			}
		}
	}
	var networks []netip.Prefix
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, err := netip.ParsePrefix(address.String()); err == nil {
			networks = append(networks, network)
		}
	}
	routes := likelyRoutes(servers, networks, local)
	if toward := addressToward(server); toward != "" && !slices.Contains(routes, at(toward)) {
		routes = append(routes, at(toward))
	}
	if own, err := utilnet.ChooseHostInterface(); err == nil {
		routes = withRootlessPodman(routes, own)
	}
	return routes
}

const podmanHost = "host.containers.internal"

// withRootlessPodman adds a last resort where Podman's name is tried at all.
// On Linux that name leads to the address of the default route, and never to loopback.
func withRootlessPodman(routes []Route, own net.IP) []Route {
	if !slices.ContainsFunc(routes, func(r Route) bool { return r.Host == podmanHost }) {
		return routes
	}
	return append(routes, Route{Host: podmanHost, Listen: net.JoinHostPort(own.String(), "0")})
}

// likelyRoutes goes by the API servers' own addresses and this machine's networks.
func likelyRoutes(servers []netip.Addr, networks []netip.Prefix, local bool) []Route {
	routes := []Route{at("127.0.0.1")}
	// A node in a container or a virtual machine shares a network with this machine.
	for _, network := range networks {
		if !network.Addr().IsLoopback() && slices.ContainsFunc(servers, network.Contains) {
			routes = append(routes, at(network.Addr().String()))
		}
	}
	if local && len(routes) == 1 && len(servers) > 0 {
		// Where containers run in a virtual machine, its tool forwards a name to this machine's loopback.
		for _, name := range []string{"host.docker.internal", podmanHost, "host.minikube.internal", "host.lima.internal"} {
			routes = append(routes, Route{Host: name, Listen: "127.0.0.1:0"})
		}
	}
	return routes
}

// addressToward returns the address that this machine has on the way to a server. It sends nothing.
func addressToward(server string) string {
	u, err := url.Parse(server)
	if err != nil || strings.EqualFold(u.Hostname(), "localhost") {
		return ""
	}
	conn, err := net.Dial("udp", net.JoinHostPort(u.Hostname(), "443"))
	if err != nil {
		return ""
	}
	defer conn.Close()
	host, _, _ := net.SplitHostPort(conn.LocalAddr().String())
	return host
}
