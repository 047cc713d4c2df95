package helm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
)

// Deployed returns the newest revision that succeeded and still stands, or nil.
func (c Client) Deployed() (*Release, error) {
	config, _, err := c.open()
	if err != nil {
		return nil, err
	}
	good, err := config.Releases.Deployed(c.Name)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading release %q in namespace %s: %w", c.Name, c.Namespace, err)
	}
	return describe(good), nil
}

// Rollback restores a revision, but leaves every CRD as it is. With no ready, it does not wait.
func (c Client) Rollback(ctx context.Context, revision int, ready func(context.Context) (bool, error), timeout time.Duration) error {
	config, kube, err := c.open()
	if err != nil {
		return err
	}
	kube.wait, kube.freezeCRDs = kube.waiter(ctx, ready), true
	rollback := action.NewRollback(config)
	rollback.Version, rollback.Wait, rollback.Timeout, rollback.MaxHistory = revision, ready != nil, timeout, maxHistory
	return rollback.Run(c.Name)
}

// Recover marks a busy revision as failed, unless the release has moved on since.
func (c Client) Recover(ctx context.Context, revision int, timeout time.Duration) error {
	config, _, err := c.open()
	if err != nil {
		return err
	}
	last, err := config.Releases.Last(c.Name)
	if err != nil {
		return err
	}
	if last.Version != revision || !describe(last).Busy {
		return fmt.Errorf("it has moved on to revision %d, %s, so something else is working on it: deploy again once that has ended", last.Version, last.Info.Status)
	}
	last.SetStatus(release.StatusFailed, "Interrupted while "+last.Info.Status.String())
	if err := config.Releases.Update(last); err != nil {
		return err
	}
	// An upgrade starts from the last good revision, and would keep whatever the killed one added.
	good, err := c.Deployed()
	if good == nil {
		return err
	}
	return c.Rollback(ctx, good.Revision, nil, timeout)
}
