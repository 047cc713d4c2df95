// Package telemetry collects what a run's processes say of themselves, for any view to read:
// their traces and metrics. A subpackage also reads their custom resources.
package telemetry

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/runmode/internal/edits"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/metrics"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/objects"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/traces"
)

// Operator says where an operator's telemetry is found.
type Operator struct {
	Name, Environment, Policy string
	// Objects reads its cluster with the run's own credentials.
	Objects *objects.Cluster
	Editor  *edits.Editor
	CRDs    []string
	// MetricsURL is empty if the operator serves no metrics.
	MetricsURL string
	// Forward stands in for the ID of a process in a pod: it is the local port that leads there, or 0 once that is closed.
	Forward int

	history *metrics.History
}

// Collector is safe for concurrent use. A run that collects nothing has a nil one, on which Update and Env do nothing.
type Collector struct {
	Traces traces.Store

	// key lets a process send telemetry and nothing else.
	key      string
	receiver *http.Server
	cancel   context.CancelFunc

	mu        sync.Mutex
	operators []Operator
}

// Start listens for OTLP on a free loopback port, and scrapes the operators that the journal says are running.
func Start(journal *event.Journal) (c *Collector, err error) {
	c = &Collector{key: rand.Text()}
	if c.receiver, err = Serve(0, traces.Receiver(&c.Traces, c.key, journal.Secrets.Mask)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.cancel = cancel
	go c.scrape(ctx, journal)
	return c, nil
}

// Serve answers HTTP/1 and HTTP/2 on a port of loopback, or for 0 on any that is free. The server's Addr says which.
func Serve(number int, handler http.Handler) (*http.Server, error) {
	listener, err := net.Listen("tcp", port.Address(number))
	if err != nil {
		return nil, fmt.Errorf("the dashboard cannot listen on loopback: %w; pass --no-dashboard to run without it", err)
	}
	server := &http.Server{
		Addr: listener.Addr().String(), Handler: handler, Protocols: new(http.Protocols),
		ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	return server, nil
}

// Env returns the variables that make a process send its traces here, unless the user has a collector of their own.
func (c *Collector) Env(name string) []string {
	if c == nil || os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" {
		return nil
	}
	return []string{
		"OTEL_SERVICE_NAME=" + name,
		// One port speaks every protocol, so an exporter that ignores the next variable works too.
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + c.receiver.Addr,
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
		"OTEL_EXPORTER_OTLP_HEADERS=" + traces.KeyHeader + "=" + c.key,
		// The default of five seconds is long to wait for a trace.
		"OTEL_BSP_SCHEDULE_DELAY=1000",
	}
}

// Update changes what is known of an operator. The first change must set Objects and Editor.
func (c *Collector) Update(name string, change func(*Operator)) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	i, known := slices.BinarySearchFunc(c.operators, name, func(o Operator, name string) int { return strings.Compare(o.Name, name) })
	if !known {
		c.operators = slices.Insert(c.operators, i, Operator{Name: name, history: &metrics.History{}})
	}
	change(&c.operators[i])
}

// Operators returns those that are installed, by name.
func (c *Collector) Operators() []Operator {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.operators)
}

// Close ends every request at once.
func (c *Collector) Close() {
	c.cancel()
	_ = c.receiver.Close()
	for _, o := range c.Operators() {
		o.Objects.Close()
	}
}
