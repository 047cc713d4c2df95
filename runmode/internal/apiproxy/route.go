package apiproxy

import (
	"net/http"
	"net/url"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// route is the way to the API server. It speaks HTTP/1.1, which alone can upgrade for exec and port forwarding.
type route struct {
	target      *url.URL
	connections *http.Transport
	// transport adds the configuration's credentials.
	transport http.RoundTripper
}

func newRoute(config *rest.Config) (route, error) {
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return route{}, err
	}
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return route{}, err
	}
	connections := utilnet.SetOldTransportDefaults(&http.Transport{
		TLSClientConfig: trust, Proxy: config.Proxy, DialContext: config.Dial,
		DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second,
	})
	transport, err := rest.HTTPWrappersForConfig(config, connections)
	return route{target: target, connections: connections, transport: transport}, err
}
