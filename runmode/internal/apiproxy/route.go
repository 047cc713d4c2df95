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
	// anonymous has none of them, not even the client certificate.
	anonymous *http.Transport
}

func newRoute(config *rest.Config) (route, error) {
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return route{}, err
	}
	r := route{target: target}
	if r.connections, err = newConnections(config); err != nil {
		return route{}, err
	}
	if r.anonymous, err = newConnections(rest.AnonymousClientConfig(config)); err != nil {
		return route{}, err
	}
	r.transport, err = rest.HTTPWrappersForConfig(config, r.connections)
	return r, err
}

func newConnections(config *rest.Config) (*http.Transport, error) {
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	return utilnet.SetOldTransportDefaults(&http.Transport{
		TLSClientConfig: trust, Proxy: config.Proxy, DialContext: config.Dial,
		DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second,
	}), nil
}
