package install

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

const handOverInterval = 250 * time.Millisecond

func (w *Webhooks) redirectConversion(ctx context.Context, v *source.Version) error {
	w.EndHandOver()
	if !w.Served(v) {
		return nil
	}
	taken := map[string]webhooks.Target{}
	for name, target := range v.Webhooks.Conversions {
		allowed, err := w.mayRedirect(ctx, name)
		if err != nil {
			return err
		}
		if !allowed {
			w.report.WarnOnce("conversion for " + name + " stays as the cluster has it, since this run did not create that CRD; " +
				"the persistent policy would redirect it")
			continue
		}
		err = w.redirect(ctx, name, target)
		if errors.Is(err, ownership.ErrRedirected) {
			w.report.WarnOnce("another run converts for " + name + ", until it ends")
			taken[name] = target
		} else if err != nil {
			return err
		}
	}
	w.awaitHandOver(ctx, taken)
	return nil
}

func (w *Webhooks) mayRedirect(ctx context.Context, name string) (bool, error) {
	managed, applied := w.managed[name]
	if managed || !applied || w.run.Policy != model.EphemeralCRDs {
		return managed, nil
	}
	// A CRD that another run created goes with its last user, which may be this run.
	current, err := w.cluster.Clients.CRD(ctx, name)
	return current != nil && ownership.Ephemeral(ownership.CRD(name), current), err
}

// awaitHandOver takes conversion over in the background, once the run that has it now has left.
func (w *Webhooks) awaitHandOver(ctx context.Context, crds map[string]webhooks.Target) {
	if len(crds) == 0 {
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	w.endHandOver = func() {
		cancel()
		<-done
	}
	go func() {
		defer close(done)
		for len(crds) > 0 {
			select {
			case <-ctx.Done():
				return
			case <-time.After(handOverInterval):
			}
			maps.DeleteFunc(crds, func(name string, target webhooks.Target) bool {
				err := w.redirect(ctx, name, target)
				if err != nil && !errors.Is(err, ownership.ErrRedirected) && ctx.Err() == nil {
					w.report.WarnOnce(err.Error())
				}
				return err == nil
			})
		}
	}()
}

// EndHandOver stops waiting to take conversion over. Teardown calls it before it puts conversion back.
func (w *Webhooks) EndHandOver() {
	if w.endHandOver != nil {
		w.endHandOver()
		w.endHandOver = nil
	}
}
