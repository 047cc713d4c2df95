package helm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

const (
	maxHistory = 10
	// uninstallTimeout is for objects whose finalizers hold them back.
	uninstallTimeout = 2 * time.Minute
)

// Wait returns once a revision's objects are ready. Its context has the change's deadline.
type Wait func(ctx context.Context, objects []*manifest.Object) error

// Change is an install or an upgrade.
type Change struct {
	Chart Chart
	// Values replace those of earlier revisions.
	Values map[string]any
	// Restore, if set, is an earlier revision to bring back, in place of Chart and Values. It needs a Wait.
	Restore *Revision
	// From is the release's last revision, or nil. If that is installed, the change is an upgrade.
	From *Revision
	// Originals stand for the last manifests of the objects that exist, and that the last revision lacks or no longer owns.
	// With any, the change adopts such objects, whoever they belong to.
	Originals []*manifest.Object
	// Wait replaces AwaitReady.
	Wait    Wait
	Timeout time.Duration
	// NoPods installs without hooks or a wait, for a cluster that has no nodes.
	NoPods bool
}

// Apply makes the change and waits until it is ready. With an error, it returns
// the failed revision if it recorded one.
func (c Client) Apply(ctx context.Context, change Change) (*Revision, error) {
	if change.Restore != nil {
		return c.restore(ctx, change)
	}
	loaded, err := change.Chart.load()
	if err != nil {
		return nil, err
	}
	if change.Wait == nil {
		change.Wait = func(ctx context.Context, objects []*manifest.Object) error {
			return AwaitReady(ctx, c.Cluster, objects)
		}
	}
	config, err := c.openForWriting(ctx, &kubeClient{wait: change.Wait, originals: change.Originals})
	if err != nil {
		return nil, err
	}
	var result *release.Release
	if change.From.Installed() {
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace, upgrade.ResetValues, upgrade.MaxHistory = c.Namespace, true, maxHistory
		upgrade.Wait, upgrade.Timeout, upgrade.TakeOwnership = true, change.Timeout, len(change.Originals) > 0
		result, err = upgrade.Run(c.Name, loaded, change.Values)
	} else {
		install := c.newInstall(config, change)
		install.Wait, install.DisableHooks, install.TakeOwnership = !change.NoPods, change.NoPods, len(change.Originals) > 0
		result, err = install.Run(loaded, change.Values)
	}
	if result == nil || err != nil && result.Info.Status != release.StatusFailed {
		return nil, err
	}
	return describe(result), err
}

func (c Client) newInstall(config *action.Configuration, change Change) *action.Install {
	install := action.NewInstall(config)
	install.ReleaseName, install.Namespace, install.Timeout = c.Name, c.Namespace, change.Timeout
	// A release of which only the history is left still holds its name.
	install.Replace = change.From != nil
	return install
}

// Uninstall removes the release and waits until its objects are gone. It never
// deletes a CRD or a namespace, whatever the release's values say.
func (c Client) Uninstall(ctx context.Context) error {
	client := &kubeClient{}
	config, err := c.openForWriting(ctx, client)
	if err != nil {
		return err
	}
	uninstall := action.NewUninstall(config)
	uninstall.Wait, uninstall.Timeout, uninstall.DeletionPropagation = true, uninstallTimeout, "background"
	if _, err := uninstall.Run(c.Name); err != nil {
		return fmt.Errorf("uninstalling release %q: %w", c.Name, errors.Join(err, errors.Join(client.deleteErrors...)))
	}
	return nil
}
