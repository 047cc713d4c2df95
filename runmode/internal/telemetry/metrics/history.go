package metrics

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// Interval is the time between scrapes.
	Interval       = 2 * time.Second
	maxPoints      = int(15 * time.Minute / Interval)
	maxControllers = 64
)

// Point covers the time since the one before. Rates are per second, times in milliseconds.
type Point struct {
	Time   int64   `json:"time"`
	Rate   float64 `json:"rate"`
	Errors float64 `json:"errors"`
	Depth  float64 `json:"depth"`
	// Reconciles and Failures are what Rate and Errors are the rates of.
	Reconciles float64 `json:"reconciles"`
	Failures   float64 `json:"failures"`
	// Latency is the 95th percentile, and absent if nothing was reconciled.
	Latency *float64 `json:"latency,omitempty"`
}

// Controller is the history of one controller. Its counts are those of the present process.
type Controller struct {
	Name       string  `json:"name"`
	Reconciles float64 `json:"reconciles"`
	Errors     float64 `json:"errors"`
	Points     []Point `json:"points"`
	last       totals
}

// Report is what is known of an operator. Note says why the last scrape gave nothing.
type Report struct {
	Controllers []Controller `json:"controllers"`
	Note        string       `json:"note,omitempty"`
}

// History belongs to one operator. Its zero value is ready for use.
type History struct {
	mu          sync.Mutex
	controllers map[string]Controller
	note        string
	pid         int
}

// Scrape adds a point for each controller of the process pid.
func (h *History) Scrape(ctx context.Context, url string, pid int) {
	found, err := scrape(ctx, url)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.note = ""; err != nil {
		h.note = err.Error()
		return
	}
	h.record(time.Now(), found, pid != h.pid)
	h.pid = pid
}

func (h *History) record(now time.Time, found map[string]totals, restarted bool) {
	if h.controllers == nil {
		h.controllers = map[string]Controller{}
	}
	for name, t := range found {
		c, known := h.controllers[name]
		if !known && len(h.controllers) == maxControllers {
			continue
		}
		seconds := Interval.Seconds()
		if !known || restarted || t.reconciles < c.last.reconciles || t.errors < c.last.errors {
			c.last = totals{}
		} else {
			seconds = max(float64(now.UnixMilli()-c.Points[len(c.Points)-1].Time), 1) / 1000
		}
		reconciles, failures := t.reconciles-c.last.reconciles, t.errors-c.last.errors
		c.Points = append(c.Points[max(len(c.Points)-maxPoints+1, 0):], Point{
			Time: now.UnixMilli(), Depth: t.depth, Latency: percentile(0.95, c.last, t),
			Reconciles: reconciles, Failures: failures, Rate: reconciles / seconds, Errors: failures / seconds,
		})
		c.Name, c.Reconciles, c.Errors, c.last = name, t.reconciles, t.errors, t
		h.controllers[name] = c
	}
}

// percentile interpolates within a bucket, as Prometheus does.
func percentile(q float64, before, after totals) *float64 {
	rank := q * (after.timed - before.timed)
	if rank <= 0 {
		return nil
	}
	var below bucket
	for i, b := range after.buckets {
		if len(before.buckets) == len(after.buckets) {
			b.count -= before.buckets[i].count
		}
		if math.IsInf(b.bound, 1) {
			break
		}
		if b.count >= rank {
			return new(finite(1000 * (below.bound + (b.bound-below.bound)*(rank-below.count)/(b.count-below.count))))
		}
		below = b
	}
	return new(finite(1000 * below.bound))
}

// finite keeps out what JSON cannot hold.
func finite(value float64) float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// Report returns the controllers by name.
func (h *History) Report() Report {
	h.mu.Lock()
	defer h.mu.Unlock()
	report := Report{Controllers: []Controller{}, Note: h.note}
	for _, name := range slices.Sorted(maps.Keys(h.controllers)) {
		c := h.controllers[name]
		c.Points = slices.Clone(c.Points)
		report.Controllers = append(report.Controllers, c)
	}
	return report
}
