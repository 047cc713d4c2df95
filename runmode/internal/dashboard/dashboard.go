// Package dashboard serves the web page of a run: a view of its journal and its telemetry.
package dashboard

import (
	"crypto/rand"
	"net/http"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
)

// Server is a running dashboard.
type Server struct {
	run       control.Run
	telemetry *telemetry.Collector
	token     string
	page      *http.Server
}

// Start listens on a free loopback port.
func Start(run control.Run, collector *telemetry.Collector) (s *Server, err error) {
	s = &Server{run: run, telemetry: collector, token: rand.Text()}
	s.page, err = telemetry.Serve(s.routes())
	return s, err
}

// URL opens the dashboard. It holds the run's token.
func (s *Server) URL() string { return "http://" + s.page.Addr + "/?token=" + s.token }

// Close ends every request at once.
func (s *Server) Close() { _ = s.page.Close() }
