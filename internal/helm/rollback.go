package helm

import (
	"context"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"
)

// Rollback restores a revision, but leaves every CRD as it is. With a nil wait, it does not wait.
func (c Client) Rollback(ctx context.Context, revision int, wait Wait, timeout time.Duration) error {
	config, err := c.openForWriting(ctx, &kubeClient{wait: wait, freezeCRDs: true})
	if err != nil {
		return err
	}
	rollback := action.NewRollback(config)
	rollback.Version, rollback.Wait, rollback.Timeout, rollback.MaxHistory = revision, wait != nil, timeout, maxHistory
	return rollback.Run(c.Name)
}

// Recover marks a busy revision as failed, unless the release has moved on since.
func (c Client) Recover(ctx context.Context, revision int, timeout time.Duration) error {
	config, err := c.openForWriting(ctx, &kubeClient{})
	if err != nil {
		return err
	}
	last, err := config.Releases.Last(c.Name)
	if err != nil {
		return err
	}
	if last.Version != revision || !describe(last).Busy() {
		return fmt.Errorf("it has moved on to revision %d, %s, so something else is working on it: deploy again once that has ended",
			last.Version, last.Info.Status)
	}
	last.SetStatus(release.StatusFailed, "Interrupted while "+last.Info.Status.String())
	if err := config.Releases.Update(last); err != nil {
		return err
	}
	// An upgrade starts from the last good revision, and would keep whatever the killed one added.
	good, err := c.Deployed(ctx)
	if good == nil {
		return err
	}
	return c.Rollback(ctx, good.Number, nil, timeout)
}
