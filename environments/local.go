package environments

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// knownLocal reports whether a context has both the name that a local tool
// gives it and an address which that tool uses. Neither is proof alone: anyone
// can pick a name, and a loopback port may be a tunnel to production.
func knownLocal(context string, cluster *clientcmdapi.Cluster) bool {
	server, err := url.Parse(cluster.Server)
	if err != nil || cluster.ProxyURL != "" {
		return false
	}
	host := server.Hostname()
	ip, _ := netip.ParseAddr(host)
	onThisMachine := ip.IsLoopback() || ip.IsUnspecified() ||
		slices.Contains([]string{"localhost", "kubernetes.docker.internal", "host.docker.internal"}, host)

	switch {
	case strings.HasPrefix(context, "kind-"), strings.HasPrefix(context, "k3d-"),
		context == "docker-desktop", context == "docker-for-desktop":
		return onThisMachine
	case context == "orbstack":
		return onThisMachine || host == "k8s.orb.local"
	case context == "minikube", madeByMinikube(cluster), context == "rancher-desktop",
		context == "colima", strings.HasPrefix(context, "colima-"):
		// These may run a virtual machine that has an address of its own.
		return onThisMachine || ip.IsPrivate()
	}
	return false
}

// madeByMinikube recognises a minikube profile, whose context can have any name.
func madeByMinikube(cluster *clientcmdapi.Cluster) bool {
	info, ok := cluster.Extensions["cluster_info"].(*runtime.Unknown)
	return ok && strings.Contains(string(info.Raw), `"minikube.sigs.k8s.io"`)
}
