// Package apiproxy stands between an operator and the API server. Watches and upgraded connections pass through it.
package apiproxy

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
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

// largestObject is the API server's own limit on a request.
const largestObject = 3 << 20

const headerTimeout = 30 * time.Second

// Input says whom a proxy acts as, and who observes it.
type Input struct {
	// Config leads to the API server. Its credentials are used unless there is a Token.
	Config *rest.Config
	// Token may be nil. It gives the only credential of each request.
	Token func(context.Context) (string, error)
	// Refused may be nil.
	Refused func(Refusal)
}

// Proxy is an address on loopback that swaps the run's secret for real credentials.
type Proxy struct {
	// Address is HOST:PORT, and speaks TLS with the certificate CA.
	Address string
	CA      []byte
	// Secret is the bearer token that it asks for, which the cluster itself would not accept.
	Secret string

	in    Input
	route route
	close func()
}

// Refusal is a request that was answered with 403.
type Refusal struct {
	Request      *http.Request
	Sent, Answer []byte
}

var silent = log.New(io.Discard, "", 0)

// Start listens until Close.
func Start(ctx context.Context, in Input) (*Proxy, error) {
	if in.Token != nil {
		in.Config = rest.AnonymousClientConfig(in.Config)
	}
	route, err := newRoute(in.Config)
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
	p := &Proxy{Address: listener.Addr().String(), Secret: rand.Text(), CA: pair.Cert, in: in, route: route}
	// Ending this closes upgraded connections, which the server no longer tracks.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	server := &http.Server{
		Handler: p, ErrorLog: silent, ReadHeaderTimeout: headerTimeout,
		TLSConfig:   &tls.Config{Certificates: []tls.Certificate{certificate}},
		BaseContext: func(net.Listener) context.Context { return life },
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	p.close = func() {
		end()
		_ = server.Close()
		_ = listener.Close()
		route.connections.CloseIdleConnections()
	}
	return p, nil
}

// URL is the address as a kubeconfig has it.
func (p *Proxy) URL() string { return "https://" + p.Address }

// Close ends every connection.
func (p *Proxy) Close() { p.close() }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if subtle.ConstantTimeCompare([]byte(req.Header.Get("Authorization")), []byte("Bearer "+p.Secret)) != 1 {
		fail(w, apierrors.NewUnauthorized("this address needs the token in the operator's kubeconfig"))
		return
	}
	req.Header.Del("Authorization")
	if p.in.Token != nil {
		token, err := p.in.Token(req.Context())
		if err != nil {
			fail(w, apierrors.NewServiceUnavailable(err.Error()))
			return
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	var sent []byte
	if p.in.Refused != nil && req.ContentLength > 0 && req.ContentLength <= largestObject {
		sent = peek(&req.Body)
	}
	(&httputil.ReverseProxy{
		Transport: p.route.transport, FlushInterval: -1, ErrorLog: silent,
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(p.route.target) },
		ModifyResponse: func(resp *http.Response) error {
			if p.in.Refused != nil && resp.StatusCode == http.StatusForbidden {
				p.in.Refused(Refusal{Request: req, Sent: sent, Answer: peek(&resp.Body)})
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			fail(w, apierrors.NewServiceUnavailable("the API server at "+p.route.target.Host+" does not answer: "+err.Error()))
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
