package account

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

// largestObject is the API server's own limit on a request.
const largestObject = 3 << 20

// proxy stands between the operator and the API server. It swaps the run's
// secret for the account's token, and sees what is refused.
type proxy struct {
	url, secret string
	ca          []byte
	close       func()

	target    *url.URL
	transport *http.Transport
	tokens    *tokens
	refused   func(refusal)
}

// refusal is a request that was answered with 403.
type refusal struct {
	request      *http.Request
	sent, answer []byte
}

var silent = log.New(io.Discard, "", 0)

func startProxy(ctx context.Context, config *rest.Config, tokens *tokens, refused func(refusal)) (*proxy, error) {
	target, transport, err := anonymousRoute(config)
	if err != nil {
		return nil, err
	}
	pair, err := certs.New()
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{
		url: "https://" + listener.Addr().String(), secret: rand.Text(), ca: pair.Cert,
		target: target, transport: transport, tokens: tokens, refused: refused,
	}
	// Ending this closes upgraded connections, which the server no longer tracks.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	server := &http.Server{
		Handler: p, ErrorLog: silent, ReadHeaderTimeout: requestTimeout,
		TLSConfig:   &tls.Config{Certificates: []tls.Certificate{certificate}},
		BaseContext: func(net.Listener) context.Context { return life },
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	p.close = func() {
		end()
		_ = server.Close()
		_ = listener.Close()
		transport.CloseIdleConnections()
	}
	return p, nil
}

// anonymousRoute reaches the API server with none of the user's credentials.
// It speaks HTTP/1.1, which alone can upgrade for exec and port forwarding.
func anonymousRoute(config *rest.Config) (*url.URL, *http.Transport, error) {
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, nil, err
	}
	config = rest.AnonymousClientConfig(config)
	config.NextProtos = []string{"http/1.1"}
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, nil, err
	}
	transport := utilnet.SetOldTransportDefaults(&http.Transport{
		TLSClientConfig: trust, Proxy: config.Proxy, DialContext: config.Dial,
		DisableCompression: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second,
	})
	return target, transport, nil
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if subtle.ConstantTimeCompare([]byte(req.Header.Get("Authorization")), []byte("Bearer "+p.secret)) != 1 {
		fail(w, apierrors.NewUnauthorized("this address needs the token in the operator's kubeconfig"))
		return
	}
	token, err := p.tokens.get(req.Context())
	if err != nil {
		fail(w, apierrors.NewServiceUnavailable(err.Error()))
		return
	}
	var sent []byte
	if req.ContentLength > 0 && req.ContentLength <= largestObject {
		sent = peek(&req.Body)
	}
	(&httputil.ReverseProxy{
		Transport: p.transport, FlushInterval: -1, ErrorLog: silent,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.target)
			r.Out.Header.Set("Authorization", "Bearer "+token)
		},
		ModifyResponse: func(resp *http.Response) error {
			if resp.StatusCode == http.StatusForbidden {
				p.refused(refusal{request: req, sent: sent, answer: peek(&resp.Body)})
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			fail(w, apierrors.NewServiceUnavailable("the API server at "+p.target.Host+" does not answer: "+err.Error()))
		},
	}).ServeHTTP(w, req)
}

// peek reads a body and leaves it to be read again.
func peek(body *io.ReadCloser) []byte {
	data, _ := io.ReadAll(io.LimitReader(*body, largestObject))
	*body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(data), *body), *body}
	return data
}

func fail(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}
