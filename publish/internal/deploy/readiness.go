package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/kube/rollout"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// readiness follows a new revision until its pods are ready, its operators work and its webhooks answer.
type readiness struct {
	clients  *kube.Clients
	pods     rollout.Rollout
	webhooks *rollout.Webhooks
	leaders  []*rollout.Leader
	progress *progress.Reporter
	// configuration is what the operators may need to get ready.
	configuration []*manifest.Object
}

func newReadiness(r *helmrelease.Release, c *change, reporter *progress.Reporter) readiness {
	ready := readiness{clients: r.Kube, pods: r.Rollout(c.objects), webhooks: r.Webhooks(slices.Concat(c.objects, c.converted)), progress: reporter}
	ready.configuration = c.configuration
	var stopped []string
	if c.takeover != nil {
		for _, o := range c.takeover.stopped {
			stopped = append(stopped, o.GetName())
		}
	}
	for _, o := range c.objects {
		if helmrelease.Followed(o) && o.GetLabels()[bundle.ResourceLabel] == "" {
			ready.leaders = append(ready.leaders, &rollout.Leader{
				Client: r.Kube.Typed, Workload: rollout.WorkloadOf(o), Predecessors: stopped,
				OwnKinds: c.ownKinds, Warn: func(warning string) { reporter.Warnf("%s", warning) },
			})
		}
	}
	return ready
}

// wait is a helm.Wait.
func (r readiness) wait(ctx context.Context, objects []*manifest.Object) error {
	if err := kube.Until(ctx, 0, r.serving); err != nil {
		return err
	}
	// These have passed a stricter check than Helm's.
	others := slices.DeleteFunc(objects, helmrelease.Followed)
	return helm.AwaitReady(ctx, r.clients, others)
}

func (r readiness) serving(ctx context.Context) error {
	unconfigured := createMissing(ctx, r.clients, r.configuration)
	if err := cmp.Or(r.pods.Advance(ctx), unconfigured); err != nil {
		return err
	}
	// All are asked each time, so that their times run side by side.
	var pending []error
	for _, leader := range r.leaders {
		pending = append(pending, leader.Works(ctx))
	}
	if err := cmp.Or(pending...); err != nil || !r.webhooks.Any() {
		return err
	}
	if err := r.pods.Drained(ctx); err != nil {
		return err
	}
	err := r.webhooks.Answer(ctx)
	if errors.Is(err, rollout.ErrCannotProbe) && ctx.Err() == nil {
		r.progress.Warnf("%v. They may need a moment more to answer", err)
		return nil
	}
	return err
}

// close removes what the test of the webhooks put into the cluster.
func (r readiness) close(ctx context.Context) {
	if err := r.webhooks.Close(ctx); err != nil {
		r.progress.Warnf("%v", err)
	}
}

// explain adds the pods' events and logs to a failure.
func (r readiness) explain(ctx context.Context, failure error, timeout time.Duration) error {
	if late, ok := errors.AsType[*kube.TimeoutError](failure); ok {
		failure = errors.Join(fmt.Errorf("it was not ready after %s, which --timeout changes", timeout), late.Obstacle)
		failure = errors.Join(failure, unissued(ctx, r.clients, r.webhooks.Objects))
	}
	if why := r.pods.Explain(ctx, r.webhooks.Unreachable || slices.ContainsFunc(r.leaders, (*rollout.Leader).Unsure)); why != "" {
		return fmt.Errorf("%w\n%s", failure, r.progress.Redact(why))
	}
	return failure
}
