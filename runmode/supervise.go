package runmode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
)

// supervise keeps the operator running, and up to date with its source, until the run ends.
func (o *operator) supervise(ctx context.Context) {
	released := o.released(ctx)
	defer o.sources.close()
	o.watch(ctx, o.current)
	for ctx.Err() == nil {
		var exited <-chan struct{}
		if o.process != nil {
			exited = o.process.Done()
		}
		var handOver <-chan time.Time
		if o.awaitsConversion && o.process != nil {
			handOver = time.After(250 * time.Millisecond)
		}
		select {
		case <-ctx.Done():
		case <-exited:
			o.failed(o.named(fmt.Errorf("it stopped: %w", o.process.exitError())))
		case <-released:
			if released = nil; o.snapshot().State == control.Waiting {
				_ = o.swap(ctx)
			}
		case <-o.backoff.due:
			_ = o.swap(ctx)
		case <-o.sources.changes():
			if !o.sources.unchanged() {
				_ = o.reload(ctx, false)
			}
		case req := <-o.requests:
			if req.stop {
				req.done <- o.halt(ctx)
			} else {
				// A restart takes in edits too, which is how a run with --no-watch gets them.
				req.done <- o.reload(ctx, true)
			}
		case <-handOver:
			if err := o.redirectConversion(ctx); err != nil && ctx.Err() == nil {
				o.awaitsConversion = true
				o.warn(err.Error())
			}
		}
	}
}

// failed schedules another start. Nothing in the cluster changes: CRDs live as long as the run.
func (o *operator) failed(err error) {
	p := o.process
	o.stop()
	o.backoff.crashed(o.node, p, err)
}

// swap replaces the process, if there is one, by one of the current version.
func (o *operator) swap(ctx context.Context) error {
	o.backoff.due = nil
	o.countStart()
	o.stop()
	if err := o.named(o.start(ctx)); err != nil {
		if ctx.Err() == nil && !errors.Is(err, errEdited) {
			o.failed(err)
		}
		return err
	}
	return o.settled(ctx, nil)
}

// settled seeds a running operator and reports it ready. It does not stop for a fault that an edit can mend.
func (o *operator) settled(ctx context.Context, err error) error {
	if err == nil {
		err = o.seed(ctx)
	}
	message := ""
	if err = o.named(err); err != nil && ctx.Err() == nil {
		message = err.Error()
		o.progress.Warnf("%s", message)
	}
	o.report(control.Ready, message)
	return err
}

// reload builds first, so that an edit that does not compile leaves the old process running.
func (o *operator) reload(ctx context.Context, force bool) error {
	state := o.snapshot().State
	v, err := o.prepare(ctx)
	defer o.watch(ctx, v)
	if err == nil {
		err = o.named(o.install(ctx, v))
	}
	if err != nil {
		if ctx.Err() == nil {
			o.progress.Warnf("%v\nThe edit is not loaded, and the operator stays as it was.", err)
			o.report(state, err.Error())
			if state == control.Starting {
				// This edit cut the wait for the last one short.
				_ = o.swap(ctx)
			}
		}
		return err
	}
	old := o.current
	o.current = v
	defer os.RemoveAll(filepath.Dir(old.program))
	switch {
	case !force && (state == control.Waiting || state == control.Stopped):
		o.report(state, "")
		return nil
	case force || state != control.Ready || v.fingerprint != old.fingerprint:
		o.backoff.last = 0
		return o.swap(ctx)
	}
	err = o.settled(ctx, errors.Join(o.redirectConversion(ctx), o.registerWebhooks(ctx)))
	o.progress.Infof("Operator %q is up to date, with no restart", o.Name)
	return err
}

// halt stops the process until the next restart. Its admission webhooks go first, or they would refuse everything meanwhile.
func (o *operator) halt(ctx context.Context) error {
	p := o.process
	o.process, o.backoff.due = nil, nil
	err := o.registerWebhooks(ctx)
	o.process = p
	o.stop()
	o.report(control.Stopped, o.startHint())
	return o.named(err)
}
