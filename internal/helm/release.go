package helm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/client-go/rest"
)

const (
	maxHistory = 10
	// uninstallTimeout is for objects whose finalizers hold them back.
	uninstallTimeout = 2 * time.Minute
)

// Release is one revision of a release.
type Release struct {
	Revision int
	// Status is Helm's word, such as "deployed".
	Status string
	// Started is when the operation that made the revision began.
	Started time.Time
	// Busy says that an operation is under way, or was killed.
	Busy bool
	// Uninstalled says that only the history is left.
	Uninstalled      bool
	Chart            string
	ChartAnnotations map[string]string
	// Manifest is the YAML of the objects, without hooks.
	Manifest string
	Notes    string
}

func describe(r *release.Release) *Release {
	status := r.Info.Status
	described := &Release{
		Revision: r.Version, Status: status.String(), Manifest: r.Manifest, Notes: r.Info.Notes, Started: r.Info.LastDeployed.Time,
		Busy: status.IsPending() || status == release.StatusUninstalling, Uninstalled: status == release.StatusUninstalled,
	}
	if r.Chart != nil && r.Chart.Metadata != nil {
		described.Chart, described.ChartAnnotations = r.Chart.Name(), r.Chart.Metadata.Annotations
	}
	return described
}

// Client acts on one release. It reads neither a kubeconfig nor Helm's variables.
type Client struct {
	Config          *rest.Config
	Name, Namespace string
}

// Last returns the newest revision, or nil when there is none.
func (c Client) Last() (*Release, error) {
	config, _, err := c.open()
	if err != nil {
		return nil, err
	}
	last, err := config.Releases.Last(c.Name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading release %q in namespace %s: %w", c.Name, c.Namespace, err)
	}
	return describe(last), nil
}

// Change is an install or an upgrade.
type Change struct {
	Chart Chart
	// Values replace those of earlier revisions.
	Values  map[string]any
	Upgrade bool
	// Replace lets an install take the name of a release of which only the history is left.
	Replace bool
	// DryRun renders the chart against the cluster, even for a busy release, and
	// writes nothing. It leaves the check of the objects' owners to the caller.
	DryRun bool
	// Ready is polled, in addition to Helm's own checks. An error ends the wait.
	Ready   func(context.Context) (bool, error)
	Timeout time.Duration
	// NoPods installs without hooks or a wait, for a cluster that has no nodes.
	NoPods bool
}

// ErrNotReady means that a change's timeout passed.
var ErrNotReady = errors.New("not ready in time")

// Apply makes the change and waits until it is ready. With an error, it returns
// the failed revision if it recorded one.
func (c Client) Apply(ctx context.Context, change Change) (*Release, error) {
	loaded, err := change.Chart.load()
	if err != nil {
		return nil, err
	}
	config, kube, err := c.open()
	if err != nil {
		return nil, err
	}
	// Given ctx, Helm would return while it still writes. This way only the wait ends early.
	kube.wait = kube.waiter(ctx, change.Ready)

	var result *release.Release
	if change.Upgrade && !change.DryRun {
		upgrade := action.NewUpgrade(config)
		upgrade.Namespace, upgrade.ResetValues, upgrade.MaxHistory = c.Namespace, true, maxHistory
		upgrade.Wait, upgrade.Timeout = true, change.Timeout
		result, err = upgrade.Run(c.Name, loaded, change.Values)
	} else {
		install := action.NewInstall(config)
		install.ReleaseName, install.Namespace, install.Replace = c.Name, c.Namespace, change.Replace
		install.Timeout, install.DryRunOption = change.Timeout, dryRunOption(change)
		install.Wait, install.DisableHooks = !change.NoPods, change.NoPods
		install.IsUpgrade, install.TakeOwnership = change.Upgrade, change.DryRun
		result, err = install.Run(loaded, change.Values)
	}
	if result == nil || err != nil && (change.DryRun || result.Info.Status != release.StatusFailed) {
		return nil, err
	}
	return describe(result), err
}

func dryRunOption(change Change) string {
	if change.DryRun {
		return "server"
	}
	return "none"
}

// Uninstall removes the release and waits until its objects are gone. It never
// deletes a CRD or a namespace, whatever the release's values say.
func (c Client) Uninstall(ctx context.Context) error {
	config, kube, err := c.open()
	if err != nil {
		return err
	}
	kube.waitForDelete = deletionWaiter(ctx)
	uninstall := action.NewUninstall(config)
	uninstall.Wait, uninstall.Timeout, uninstall.DeletionPropagation = true, uninstallTimeout, "background"
	if _, err := uninstall.Run(c.Name); err != nil {
		// Helm only logs why a deletion failed.
		return fmt.Errorf("uninstalling release %q: %w", c.Name, errors.Join(append([]error{err}, kube.deleteErrors...)...))
	}
	return nil
}
