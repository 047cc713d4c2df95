package metrics

import (
	"testing"
	"time"
)

func TestRatesAndLatencySurviveARestart(t *testing.T) {
	var h History
	for i, n := range []float64{10, 30, 30, 4} {
		h.record(time.Unix(int64(2*i), 0), map[string]totals{"c": {reconciles: n, timed: n, buckets: []bucket{{1, 0}, {2, n}}}}, false)
	}
	points := h.Report().Controllers[0].Points
	for i, want := range []float64{5, 10, 0, 2} {
		if p := points[i]; p.Rate != want || (p.Latency == nil) != (want == 0) || want > 0 && (*p.Latency < 1949 || *p.Latency > 1951) {
			t.Errorf("point %d is %+v, want a rate of %v and 1950 ms", i, p, want)
		}
	}
}
