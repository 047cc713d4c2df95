package testenv

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// Distant returns a configuration for a cluster in which every request takes a round trip longer.
func Distant(t testing.TB, config *rest.Config, roundTrip time.Duration) *rest.Config {
	t.Helper()
	target, err := url.Parse(config.Host)
	Must(t, err)
	proxy := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	proxy.Transport, err = rest.TransportFor(config)
	Must(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		time.Sleep(roundTrip)
		proxy.ServeHTTP(w, req)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, proxy.ErrorLog
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	ca, err := cert.EncodeCertificates(server.Certificate())
	Must(t, err)
	return &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: ca}, QPS: -1}
}
