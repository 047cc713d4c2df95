// Package apiproxy stands between an operator and the API server. Watches and upgraded connections pass through it.
package apiproxy

import (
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
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

const headerTimeout = 30 * time.Second

// Input says whom a proxy acts as, and who observes it.
type Input struct {
	// Config leads to the API server. Its credentials are used unless there is a Token.
	Config *rest.Config
	// Token may be nil. It gives the only credential of each request.
	Token func(context.Context) (string, error)
	// Observers see each request in this order, and its answer in the reverse order.
	Observers []Observer
}

// Proxy is an address on loopback that swaps the run's secret for real credentials.
type Proxy struct {
	// Address is HOST:PORT, and speaks TLS with the certificate CA.
	Address string
	CA      []byte
	// Secret is the bearer token that it asks for, which the cluster itself would not accept.
	Secret string

	in      Input
	route   route
	buffers buffers
	close   func()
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
		Protocols:   new(http.Protocols),
	}
	// On loopback HTTP/2 saves nothing, and each of its frames passes through several goroutines.
	server.Protocols.SetHTTP1(true)
	go func() { _ = server.ServeTLS(listener, "", "") }()
	p.close = func() {
		end()
		_ = server.Close()
		_ = listener.Close()
		route.connections.CloseIdleConnections()
		route.anonymous.CloseIdleConnections()
	}
	return p, nil
}

// URL is the address as a kubeconfig has it.
func (p *Proxy) URL() string { return "https://" + p.Address }

// Close ends every connection.
func (p *Proxy) Close() { p.close() }

// Kubeconfig returns one context, which holds no credential that the cluster itself would accept.
func (p *Proxy) Kubeconfig(name, namespace string) *clientcmdapi.Config {
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{Server: p.URL(), CertificateAuthorityData: p.CA}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: p.Secret}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: namespace}
	config.CurrentContext = name
	return config
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	credential := req.Header.Get("Authorization")
	if credential == "" {
		fail(w, apierrors.NewUnauthorized("this address needs the token in the operator's kubeconfig"))
		return
	}
	if subtle.ConstantTimeCompare([]byte(credential), []byte("Bearer "+p.Secret)) != 1 {
		// An operator may act with a token that it has made or been given. That goes on with nothing of ours, for the cluster to judge.
		p.forward(w, req, p.route.anonymous)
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
	p.forward(w, req, observed{request: newRequest(req), observers: p.in.Observers, server: p.route.transport})
}

// NoAnswer starts the message with which the proxy answers for an API server that it cannot reach.
const NoAnswer = "the API server does not answer at "

// forward flushes at once whatever has no length, as a watch has none.
func (p *Proxy) forward(w http.ResponseWriter, req *http.Request, transport http.RoundTripper) {
	(&httputil.ReverseProxy{
		Transport: transport, ErrorLog: silent, BufferPool: &p.buffers,
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(p.route.target) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			fail(w, apierrors.NewServiceUnavailable(NoAnswer+p.route.target.Host+": "+err.Error()))
		},
	}).ServeHTTP(w, req)
}

const bufferSize = 32 << 10

// buffers saves each request the allocation of one.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }

func fail(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}
