package helm

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// failedDescription tells a revision that never worked, since Helm may mark it as superseded too.
var failedDescription = regexp.MustCompile(`^(\w+ "[^"]*" failed|Interrupted while)`)

// Previous returns the newest revision before last that worked and had other objects, or nil.
// So it passes over a failed upgrade, the rollback that followed it, and a deploy that changed nothing.
func (c Client) Previous(ctx context.Context, last *Revision) (*Revision, error) {
	config, err := c.openForReading(ctx)
	if err != nil {
		return nil, err
	}
	history, err := config.Releases.History(c.Name)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", c.ID(), err)
	}
	releaseutil.Reverse(history, releaseutil.SortByRevision)
	for _, r := range history {
		stood := r.Info.Status == release.StatusSuperseded || r.Info.Status == release.StatusDeployed
		differs := r.Manifest != last.Manifest || !last.Deployed()
		if r.Version < last.Number && stood && differs && !failedDescription.MatchString(r.Info.Description) {
			return describe(r), nil
		}
	}
	return nil, nil
}

// restore is Apply for a change that brings back a revision. Unlike Rollback, it includes the CRDs.
func (c Client) restore(ctx context.Context, change Change) (*Revision, error) {
	config, err := c.openForWriting(ctx, &kubeClient{wait: change.Wait, originals: change.Originals, restoring: true})
	if err != nil {
		return nil, err
	}
	before, err := config.Releases.Last(c.Name)
	if err != nil {
		return nil, err
	}
	if before.Version != change.From.Number {
		return nil, fmt.Errorf("it has moved on to revision %d since it was checked", before.Version)
	}
	rollback := action.NewRollback(config)
	rollback.Version, rollback.Wait, rollback.Timeout, rollback.MaxHistory = change.Restore.Number, true, change.Timeout, maxHistory
	failure := rollback.Run(c.Name)
	result, err := config.Releases.Last(c.Name)
	if err != nil || result.Version == before.Version || failure != nil && result.Info.Status != release.StatusFailed {
		return nil, errors.Join(failure, err)
	}
	if failure != nil && change.From.Deployed() {
		// Helm may have marked it as superseded, which would leave no revision to return to.
		failure = errors.Join(failure, config.Releases.Update(before))
	}
	return describe(result), failure
}
