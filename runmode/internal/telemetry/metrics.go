package telemetry

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/metrics"
)

// Metrics is the recent history of one operator's controllers.
type Metrics struct {
	Operator string `json:"operator"`
	metrics.Report
}

// Metrics returns the history of each operator.
func (c *Collector) Metrics() []Metrics {
	all := []Metrics{}
	for _, o := range c.Operators() {
		report := o.history.Report()
		if o.MetricsURL == "" {
			report.Note = "the operator has no known metrics address: give it a flag such as --metrics-bind-address"
		}
		all = append(all, Metrics{o.Name, report})
	}
	return all
}

// scrape runs while no page is open too, so that one opens on a history.
func (c *Collector) scrape(ctx context.Context, journal *event.Journal) {
	for {
		select {
		case <-time.After(metrics.Interval):
		case <-ctx.Done():
			return
		}
		status, _ := journal.Status()
		var scrapes sync.WaitGroup
		for _, o := range c.Operators() {
			// Once the process is gone its port may be another program's.
			resource, _ := status.Find(o.Name)
			if id := cmp.Or(resource.PID, o.Forward); o.MetricsURL != "" && id != 0 {
				scrapes.Go(func() { o.history.Scrape(ctx, o.MetricsURL, id) })
			}
		}
		scrapes.Wait()
	}
}
