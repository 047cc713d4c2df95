package progress

import (
	"bytes"
	"context"
	"io"
	"time"
)

// Interruptible returns a writer that gives up on a stalled reader soon after ctx ends.
// A write to a full pipe cannot be cancelled, and would keep a command from heeding a signal.
func Interruptible(ctx context.Context, out io.Writer) io.Writer {
	return &interruptible{ctx: ctx, out: out}
}

type interruptible struct {
	ctx context.Context
	out io.Writer
	// abandoned is set once a write was left pending.
	abandoned error
}

func (w *interruptible) Write(data []byte) (int, error) {
	if w.abandoned != nil {
		return 0, w.abandoned
	}
	ctx, cancel := withGrace(w.ctx)
	defer cancel()
	// An abandoned write outlives this call, after which the caller may reuse data.
	data = bytes.Clone(data)
	written := make(chan error, 1)
	go func() {
		_, err := w.out.Write(data)
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return 0, err
		}
		return len(data), nil
	case <-ctx.Done():
		w.abandoned = context.Cause(w.ctx)
		return 0, w.abandoned
	}
}

// withGrace returns a context that ends stallTime after its parent does, or stallTime from now if that has ended.
func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(stallTime, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
