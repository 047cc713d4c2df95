package webhooks

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

// relay is what the API server calls. Its paths are /probe and /to/<container port>/<the webhook's path>.
type relay struct {
	// url has no path.
	url      string
	caBundle []byte
	server   *http.Server
	// localPort maps a container port to where the process listens.
	localPort atomic.Pointer[func(int32) int]
}

// upstreamTLS verifies nothing: the process is on loopback, and may bring a certificate of its own.
func upstreamTLS() *tls.Config { return &tls.Config{InsecureSkipVerify: true} }

func startRelay(r Route) (*relay, error) {
	pair, err := certs.New(r.Host)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", r.Listen)
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	rl := &relay{url: "https://" + net.JoinHostPort(r.Host, port), caBundle: pair.Cert}
	quiet := log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(req *httputil.ProxyRequest) {
			req.Out.URL.Scheme, req.Out.URL.Host = "https", "container:"+req.In.PathValue("port")
			req.Out.URL.Path, req.Out.URL.RawPath = "/"+req.In.PathValue("path"), ""
		},
		// A kept connection could lead to a process that has just been replaced.
		Transport: &http.Transport{DialContext: rl.dial, TLSClientConfig: upstreamTLS(), DisableKeepAlives: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "the operator, which apphost runs locally, did not answer: "+err.Error(), http.StatusBadGateway)
		},
		ErrorLog: quiet,
	}
	mux := http.NewServeMux()
	mux.Handle("POST /to/{port}/{path...}", proxy)
	mux.HandleFunc("POST /probe", answerProbe)
	rl.server = &http.Server{
		Handler: mux, ErrorLog: quiet, ReadHeaderTimeout: 10 * time.Second,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}},
	}
	go func() { _ = rl.server.ServeTLS(listener, "", "") }()
	return rl, nil
}

func (rl *relay) urlFor(t Target) string {
	return fmt.Sprintf("%s/to/%d/%s", rl.url, t.Port, strings.TrimPrefix(t.Path, "/"))
}

// holdTime is the longest that an API server waits for a webhook.
const holdTime = 30 * time.Second

// dial waits for the process, which may be starting.
func (rl *relay) dial(ctx context.Context, _, address string) (net.Conn, error) {
	container, err := strconv.ParseUint(strings.TrimPrefix(address, "container:"), 10, 16)
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	err = kube.Until(ctx, holdTime, func(ctx context.Context) (err error) {
		lookUp := rl.localPort.Load()
		if lookUp == nil {
			return kube.NotYet("it has not started")
		}
		local := (*lookUp)(int32(container))
		if local == 0 {
			return fmt.Errorf("it has no webhook on port %d", container)
		}
		conn, err = (&net.Dialer{}).DialContext(ctx, "tcp", port.Address(local))
		return err
	})
	return conn, err
}

// Answers returns nil once the process speaks TLS on a local port.
func Answers(ctx context.Context, local int) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	conn, err := (&tls.Dialer{Config: upstreamTLS()}).DialContext(ctx, "tcp", port.Address(local))
	if err != nil {
		return fmt.Errorf("its webhook server does not answer over TLS on port %d (if it has none, use --no-webhooks): %w", local, err)
	}
	return conn.Close()
}

const probeAnswer = "apphost was reached"

// answerProbe refuses, since only a refusal shows that the webhook was called.
func answerProbe(w http.ResponseWriter, req *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(io.LimitReader(req.Body, 1<<20)).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: probeAnswer}}
	review.Request = nil
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}
