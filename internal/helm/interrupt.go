package helm

import (
	"context"
	"io"
	"net/http"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// boundTransport ends requests with a context, for those of Helm's clients that take none.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(req.WithContext(t.ctx))
}

// gracefulTransport gives each request a few seconds more once a context has ended.
type gracefulTransport boundTransport

func (t gracefulTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := kube.WithGrace(t.ctx)
	resp, err := t.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	resp.Body = cancelOnClose{resp.Body, cancel}
	return resp, nil
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b cancelOnClose) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

// interruptible returns as soon as ctx ends, and leaves read to finish by itself.
// It is for those of Helm's calls that cannot be cancelled and change nothing.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
