package kube_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/kube"
)

func TestUntilRetriesOnlyWhatMayPass(t *testing.T) {
	request := func(err error) error { return &url.Error{Op: "Get", URL: "https://cluster.test", Err: err} }
	for name, c := range map[string]struct {
		err     error
		retried bool
	}{
		"not yet":      {kube.NotYet("waiting"), true},
		"500":          {apierrors.NewInternalError(errors.New("etcd")), true},
		"503, wrapped": {fmt.Errorf("reading: %w", apierrors.NewServiceUnavailable("restarting")), true},
		"429":          {apierrors.NewTooManyRequests("busy", 1), true},
		"refused":      {request(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}), true},
		"reset":        {request(&net.OpError{Op: "read", Err: syscall.ECONNRESET}), true},
		"closed":       {request(io.EOF), true},
		"slow request": {request(context.DeadlineExceeded), true},

		"403":           {apierrors.NewForbidden(schema.GroupResource{}, "x", errors.New("no")), false},
		"404":           {apierrors.NewNotFound(schema.GroupResource{}, "x"), false},
		"TLS alert":     {request(&net.OpError{Op: "remote error", Err: errors.New("tls: bad certificate")}), false},
		"an inner wait": {&kube.TimeoutError{Obstacle: kube.NotYet("waiting")}, false},
		"anything else": {errors.New("the Job failed"), false},
	} {
		t.Run(name, func(t *testing.T) {
			results := []error{c.err, nil}
			err := kube.Until(t.Context(), 0, func(context.Context) (err error) {
				err, results = results[0], results[1:]
				return err
			})
			if (err == nil) != c.retried || !c.retried && !errors.Is(err, c.err) {
				t.Errorf("got %v, want a retry: %t", err, c.retried)
			}
		})
	}
}

func TestUntilSaysWhyItEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := kube.Until(t.Context(), time.Minute, func(ctx context.Context) error {
			if time.Since(start) < 59*time.Second {
				return kube.NotYet("no pod after %s", time.Since(start).Truncate(10*time.Second))
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if !errors.Is(err, context.DeadlineExceeded) || err.Error() != "timed out: no pod after 50s" {
			t.Errorf("after the timeout: %v", err)
		}

		interrupt := errors.New("interrupted")
		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(time.Hour, func() { cancel(interrupt) })
		if err := kube.Until(ctx, 0, func(context.Context) error { return kube.NotYet("no pod") }); !errors.Is(err, interrupt) {
			t.Errorf("after an interrupt: %v", err)
		}
	})
}
