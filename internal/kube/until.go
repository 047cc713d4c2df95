package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// The pause between two checks grows with the time already waited, within these bounds.
const (
	minPause = 10 * time.Millisecond
	maxPause = 100 * time.Millisecond
)

// Until calls check until it returns nil. It tries again after an error from
// [NotYet] and after a [Transient] one, and returns any other error at once.
//
// When the timeout or the context's deadline passes, it returns a *[TimeoutError].
// When the context is cancelled, it returns the cause. A timeout of 0 sets no limit.
func Until(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	start := time.Now()
	var obstacle error
	for ctx.Err() == nil {
		err := check(ctx)
		var pending notYet
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil && obstacle != nil:
			// The end of the wait cut this check short, so the one before says more.
		case ctx.Err() != nil || errors.As(err, &pending) || Transient(err):
			obstacle = err
		default:
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(time.Since(start)/10, minPause), maxPause)):
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return &TimeoutError{Obstacle: obstacle}
	}
	return context.Cause(ctx)
}

// NotYet makes the error with which a check says what it is still waiting for. It formats as fmt.Errorf does.
func NotYet(format string, args ...any) error { return notYet{fmt.Errorf(format, args...)} }

type notYet struct{ error }

func (e notYet) Unwrap() error { return e.error }

// TimeoutError says that a wait ran out of time. It matches context.DeadlineExceeded, and ends any wait around it.
type TimeoutError struct {
	// Obstacle is what the last check reported. It is nil if there was no time for one.
	Obstacle error
}

func (e *TimeoutError) Error() string {
	if e.Obstacle == nil {
		return "timed out"
	}
	return "timed out: " + e.Obstacle.Error()
}

// Is implements the matching of errors.Is.
func (e *TimeoutError) Is(target error) bool { return target == context.DeadlineExceeded }

// Transient reports whether a request failed in a way that may pass by itself:
// the server is overloaded or restarting, or the connection broke or timed out.
func Transient(err error) bool {
	var (
		timeout *TimeoutError
		status  apierrors.APIStatus
		network *net.OpError
	)
	switch {
	case err == nil, errors.As(err, &timeout):
		return false
	case errors.As(err, &status):
		code := status.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests
	case errors.As(err, &network):
		// A TLS alert, such as the refusal of a certificate, has this type too.
		return network.Op != "remote error"
	}
	return utilnet.IsTimeout(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) || errors.Is(err, io.ErrUnexpectedEOF)
}
