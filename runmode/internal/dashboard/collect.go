package dashboard

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard/metrics"
)

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Server) followLogs(ctx context.Context) {
	_ = s.source.Logs(ctx, "", true, func(lines []control.Line) error {
		s.logs.Add(lines)
		// A flood then comes in batches, and does not wake this for each line.
		pause(ctx, 50*time.Millisecond)
		return ctx.Err()
	})
}

func (s *Server) history(operator string) *metrics.History {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.histories[operator] == nil {
		s.histories[operator] = &metrics.History{}
	}
	return s.histories[operator]
}

// scrapeMetrics runs while no page is open too, so that one opens on a history.
func (s *Server) scrapeMetrics(ctx context.Context) {
	for pause(ctx, metrics.Interval) {
		pids := map[string]int{}
		for _, resource := range s.source.Status().Resources {
			pids[resource.Name] = resource.PID
		}
		var scrapes sync.WaitGroup
		for _, o := range s.source.Operators() {
			// Once the process is gone its port may be another program's.
			if o.MetricsURL != "" && pids[o.Name] != 0 {
				scrapes.Go(func() { s.history(o.Name).Scrape(ctx, o.MetricsURL, pids[o.Name]) })
			}
		}
		scrapes.Wait()
	}
}

type operatorMetrics struct {
	Operator string `json:"operator"`
	metrics.Report
}

func (s *Server) readMetrics(*http.Request) ([]operatorMetrics, error) {
	all := []operatorMetrics{}
	for _, o := range s.source.Operators() {
		report := s.history(o.Name).Report()
		if o.MetricsURL == "" {
			report.Note = "the operator has no known metrics address: give it a flag such as --metrics-bind-address"
		}
		all = append(all, operatorMetrics{o.Name, report})
	}
	return all, nil
}
