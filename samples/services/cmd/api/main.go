// The API hands out sayings to those who have its token.
package main

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"

	"github.com/operatorhost/operatorhost/samples/services/internal/telemetry"
)

var sayings = map[string]string{
	"patience": "What is not ready now is ready on a later pass.",
	"retries":  "Fail, wait twice as long, and ask again.",
	"state":    "Say where you want to be, and let the loop find the way.",
}

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	if err := run(); err != nil {
		slog.Error("The API stopped", "error", err)
		os.Exit(1)
	}
}

func run() error {
	token := os.Getenv("API_TOKEN")
	if token == "" {
		return errors.New("API_TOKEN is not set")
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	stopTracing, err := telemetry.Start(ctx)
	if err != nil {
		return err
	}
	defer stopTracing()

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("GET /quotes/{topic}", otelhttp.NewHandler(quotes(token), "GET /quotes/{topic}"))
	server := &http.Server{
		Addr:    net.JoinHostPort(os.Getenv("HOST"), cmp.Or(os.Getenv("PORT"), "8080")),
		Handler: mux, ReadHeaderTimeout: 10 * time.Second,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	slog.Info("Serving quotes", "address", server.Addr)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

func quotes(token string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		topic := r.PathValue("topic")
		switch saying, known := sayings[topic]; {
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			slog.Warn("Refused a request without the token", "topic", topic)
			http.Error(w, "the bearer token is missing or wrong", http.StatusUnauthorized)
		case !known:
			slog.Warn("No quote on this topic", "topic", topic)
			http.Error(w, "there is no quote on this topic", http.StatusNotFound)
		default:
			slog.Info("Served a quote", "topic", topic)
			_, _ = io.WriteString(w, saying)
		}
	}
}
