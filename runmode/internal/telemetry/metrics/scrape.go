// Package metrics turns an operator's Prometheus metrics into a short history for each controller.
package metrics

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const maxResponse = 16 << 20

var client = &http.Client{
	Timeout:       2 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	// The server is the run's own process on loopback, with a certificate that it made up.
	Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
}

// totals is what a controller has counted since its process began.
type totals struct {
	reconciles, errors, depth float64
	buckets                   []bucket
	timed                     float64
}

type bucket struct{ bound, count float64 }

func scrape(ctx context.Context, url string) (map[string]totals, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer: the operator may be starting, stopped or paused in a debugger", url)
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("%s answers %s: the dashboard sends no credentials, so have the operator serve plain metrics in a run, "+
			"as --metrics-secure=false does in kubebuilder's layout", url, resp.Status)
	default:
		return nil, fmt.Errorf("%s answers %s: check the operator's metrics server", url, resp.Status)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(io.LimitReader(resp.Body, maxResponse))
	if err != nil {
		return nil, fmt.Errorf("%s does not serve Prometheus text: %w", url, err)
	}
	found := byController(families)
	if len(found) == 0 {
		return nil, errors.New("the operator reports no controller_runtime_reconcile or workqueue metrics yet")
	}
	return found, nil
}

func byController(families map[string]*dto.MetricFamily) map[string]totals {
	found := map[string]totals{}
	each := func(family, label string, add func(*totals, *dto.Metric)) {
		for _, metric := range families[family].GetMetric() {
			for _, pair := range metric.GetLabel() {
				if pair.GetName() == label {
					t := found[pair.GetValue()]
					add(&t, metric)
					found[pair.GetValue()] = t
				}
			}
		}
	}
	timing := func(t *totals, m *dto.Metric) {
		t.buckets, t.timed = nil, float64(m.GetHistogram().GetSampleCount())
		for _, b := range m.GetHistogram().GetBucket() {
			t.buckets = append(t.buckets, bucket{b.GetUpperBound(), float64(b.GetCumulativeCount())})
		}
	}
	each("workqueue_depth", "name", func(t *totals, m *dto.Metric) { t.depth += finite(m.GetGauge().GetValue()) })
	if families["controller_runtime_reconcile_total"] == nil {
		// A controller written on client-go has only its queue's figures.
		each("workqueue_work_duration_seconds", "name", func(t *totals, m *dto.Metric) { timing(t, m); t.reconciles = t.timed })
		each("workqueue_retries_total", "name", func(t *totals, m *dto.Metric) { t.errors += finite(m.GetCounter().GetValue()) })
		return found
	}
	each("controller_runtime_reconcile_total", "controller", func(t *totals, m *dto.Metric) { t.reconciles += finite(m.GetCounter().GetValue()) })
	each("controller_runtime_reconcile_errors_total", "controller", func(t *totals, m *dto.Metric) { t.errors += finite(m.GetCounter().GetValue()) })
	each("controller_runtime_reconcile_time_seconds", "controller", timing)
	return found
}
