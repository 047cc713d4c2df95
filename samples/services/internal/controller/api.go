package controller

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
)

// API is the service that has the sayings.
type API struct {
	URL, Token string
}

// traced passes the reconcile's trace on to the API.
var traced = &http.Client{Transport: otelhttp.NewTransport(http.DefaultTransport), Timeout: 10 * time.Second}

func (a API) fetch(ctx context.Context, topic string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL+"/quotes/"+url.PathEscape(topic), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+a.Token)
	response, err := traced.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1024))
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the API answered %s: %s", response.Status, strings.TrimSpace(string(body)))
	}
	return string(body), err
}
