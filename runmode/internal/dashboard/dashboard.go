// Package dashboard serves the web page of a run: a view of its journal and its telemetry.
package dashboard

import (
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

// Start listens on loopback: at the AppHost's usual address, or else on any free port.
func Start(appID string, run control.Run, collector *telemetry.Collector) (s *Server, err error) {
	for _, at := range addresses(appID) {
		s = &Server{run: run, telemetry: collector, token: at.token}
		if s.page, err = telemetry.Serve(at.port, s.routes()); err == nil {
			return s, nil
		}
	}
	return nil, err
}

// URL opens the dashboard. It holds the token.
func (s *Server) URL() string { return "http://" + s.page.Addr + "/?token=" + s.token }

// Close ends every request at once.
func (s *Server) Close() { _ = s.page.Close() }
