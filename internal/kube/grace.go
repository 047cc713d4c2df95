package kube

import (
	"context"
	"time"
)

// grace is how long after an interrupt a write or a cleanup may go on.
const grace = 10 * time.Second

// WithGrace returns a context that ends a few seconds after ctx does, or after the call if
// ctx has ended already. It is for work that an interrupt should not leave half done, but that
// must not keep the user waiting on a cluster that does not answer.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graceful, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			cancel(context.Cause(ctx))
		case <-graceful.Done():
		}
	})
	return graceful, func() {
		stop()
		cancel(nil)
	}
}
