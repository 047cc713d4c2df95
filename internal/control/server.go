package control

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"
)

// Serve answers on a socket in dir until the returned function is called.
func Serve(dir string, run Run) (stop func(), err error) {
	var listener net.Listener
	err = withSocketPath(dir, func(path string) error {
		if listener, err = net.Listen("unix", path); err != nil {
			return err
		}
		return os.Chmod(path, 0o600)
	})
	if err != nil {
		return nil, fmt.Errorf("opening the run's socket: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/status", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(run.Status()) })
	mux.HandleFunc("GET /v1/logs", func(w http.ResponseWriter, req *http.Request) {
		begun, encoder := false, json.NewEncoder(w)
		err := run.Logs(req.Context(), req.FormValue("name"), req.FormValue("follow") == "true", func(lines []Line) error {
			begun = true
			for _, line := range lines {
				if err := encoder.Encode(line); err != nil {
					return err
				}
			}
			return http.NewResponseController(w).Flush()
		})
		if err != nil && !begun {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	})
	mux.HandleFunc("POST /v1/restart", action(run.Restart))
	mux.HandleFunc("POST /v1/stop", action(run.Stop))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return func() {
		// Long enough for the last answers to leave, and no longer, since a reader may have stalled.
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}, nil
}

func action(do func(context.Context, string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if err := do(req.Context(), req.FormValue("name")); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	}
}
