package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
)

var errNoContainers = errors.New("the embedded cluster runs no containers, so a pod has no logs, no exec and no ports: use kind or k3s for those")

// keepOffTheNetwork has the API server refuse to dial a kubelet or a simulated pod. Either address would be some other host's.
func keepOffTheNetwork(config *app.Config) {
	config.KubeAPIs.KubeletClientConfig.Lookup = func(egressselector.NetworkContext) (utilnet.DialFunc, error) {
		return func(context.Context, string, string) (net.Conn, error) { return nil, errNoContainers }, nil
	}
	// Webhooks, aggregated APIs and the proxy of pods and Services share this transport.
	config.KubeAPIs.ControlPlane.ProxyTransport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if slices.ContainsFunc(podRanges, func(prefix string) bool { return strings.HasPrefix(address, prefix+".") }) {
			return nil, fmt.Errorf("%s is a simulated pod: %w", address, errNoContainers)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}
