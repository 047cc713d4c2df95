//go:build linux

package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

const checkTimeout = 2 * time.Second

// unverified is how a kubelet probes.
var unverified = &tls.Config{InsecureSkipVerify: true} //nolint:gosec // It only asks whether the program answers.

var client = &http.Client{
	Transport:     &http.Transport{TLSClientConfig: unverified, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// watch sends each new result of the checks. The kubelet's verdict comes a second late, and may be of the last program.
func watch(checks []protocol.Check, results chan<- string) {
	interval := 20 * time.Millisecond
	for last := "unknown"; ; time.Sleep(interval) {
		result := firstFailure(checks)
		if result == "" {
			interval = time.Second
		}
		if result != last {
			last = result
			results <- result
		}
	}
}

func firstFailure(checks []protocol.Check) string {
	for _, c := range checks {
		if err := check(c); err != nil {
			return err.Error()
		}
	}
	return ""
}

func check(c protocol.Check) error {
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	if c.URL != "" {
		return get(ctx, c)
	}
	dial := new(net.Dialer).DialContext
	if c.TLS {
		dial = (&tls.Dialer{Config: unverified}).DialContext
	}
	conn, err := dial(ctx, "tcp", c.Address)
	if err != nil {
		return fmt.Errorf("it does not answer at %s", c.Address)
	}
	_ = conn.Close()
	return nil
}

func get(ctx context.Context, c protocol.Check) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL, nil)
	if err != nil {
		return err
	}
	if c.Headers != nil {
		request.Header = c.Headers
		request.Host = request.Header.Get("Host")
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("its readiness probe gets no answer from %s", c.URL)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("its readiness probe gets %s from %s", response.Status, c.URL)
	}
	return nil
}
