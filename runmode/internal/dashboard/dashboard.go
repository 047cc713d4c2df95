// Package dashboard serves the web page of a run, and receives its traces.
package dashboard

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/runmode/internal/account"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard/logview"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard/metrics"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard/objects"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard/traces"
)

// Source is the run that the dashboard shows.
type Source interface {
	control.Run
	// Operators is empty until the operators are prepared. It is polled.
	Operators() []Operator
}

// Operator is what the dashboard needs to know of an operator beyond its status.
type Operator struct {
	Name, Environment, Namespace, Policy string
	// Config holds the run's own credentials for the operator's cluster.
	Config *rest.Config
	CRDs   []string
	// MetricsURL is empty if the operator serves no metrics.
	MetricsURL string
	Denials    []account.Denial
}

// Server is a running dashboard.
type Server struct {
	source Source
	redact func(string) string
	// The key lets a process send telemetry and nothing else, so it is not the token.
	token, key     string
	page, receiver *http.Server
	cancel         context.CancelFunc

	logs   logview.Store
	traces traces.Store

	mu sync.Mutex
	// Both are by operator.
	histories map[string]*metrics.History
	clusters  map[string]*objects.Cluster
}

// Start listens on two free loopback ports, for the page and for OTLP.
func Start(source Source, redact func(string) string) (*Server, error) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{source: source, redact: redact, token: rand.Text(), key: rand.Text(), cancel: cancel}
	s.histories, s.clusters = map[string]*metrics.History{}, map[string]*objects.Cluster{}
	var err error
	if s.page, err = serve(ctx, s.routes()); err != nil {
		cancel()
		return nil, err
	}
	if s.receiver, err = serve(ctx, traces.Receiver(&s.traces, s.key, redact)); err != nil {
		cancel()
		_ = s.page.Close()
		return nil, err
	}
	go s.followLogs(ctx)
	go s.scrapeMetrics(ctx)
	return s, nil
}

func serve(ctx context.Context, handler http.Handler) (*http.Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("the dashboard cannot listen on loopback: %w; pass --no-dashboard to run without it", err)
	}
	server := &http.Server{
		Addr: listener.Addr().String(), Handler: handler, Protocols: new(http.Protocols),
		ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	return server, nil
}

// URL opens the dashboard. It holds the run's token.
func (s *Server) URL() string { return "http://" + s.page.Addr + "/?token=" + s.token }

// TelemetryEnv returns the variables that make a process send its traces here.
func (s *Server) TelemetryEnv(name string) []string {
	return []string{
		"OTEL_SERVICE_NAME=" + name,
		// One port speaks every protocol, so an exporter that ignores the next variable works too.
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + s.receiver.Addr,
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
		"OTEL_EXPORTER_OTLP_HEADERS=" + traces.KeyHeader + "=" + s.key,
		// The default of five seconds is long to wait for a trace.
		"OTEL_BSP_SCHEDULE_DELAY=1000",
	}
}

// Close ends every request at once.
func (s *Server) Close() {
	s.cancel()
	_ = s.page.Close()
	_ = s.receiver.Close()
}
