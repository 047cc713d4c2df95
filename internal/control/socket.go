package control

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Serve answers on a socket in dir until the returned function is called.
func Serve(dir string, run Run) (stop func(), err error) {
	var listener net.Listener
	err = withSocketPath(dir, func(path string) (err error) {
		if listener, err = net.Listen("unix", path); err != nil {
			return err
		}
		return os.Chmod(path, 0o600)
	})
	if err != nil {
		return nil, fmt.Errorf("opening the run's socket: %w", err)
	}
	server := &http.Server{Handler: run.Handler(), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return func() {
		// Long enough for the last answers to leave, and no longer, since a reader may have stalled.
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}, nil
}

func dial(ctx context.Context, dir string) (conn net.Conn, err error) {
	err = withSocketPath(dir, func(path string) (err error) {
		conn, err = (&net.Dialer{}).DialContext(ctx, "unix", path)
		return err
	})
	return conn, err
}

// maxSocketPath is below every system's limit.
const maxSocketPath = 100

// withSocketPath reaches the socket in dir by a path that is short enough, through a passing link if need be.
func withSocketPath(dir string, use func(path string) error) error {
	const name = "control.sock"
	if path := filepath.Join(dir, name); len(path) <= maxSocketPath {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "apphost")
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir, filepath.Join(short, "run")); err != nil {
		return err
	}
	return use(filepath.Join(short, "run", name))
}
