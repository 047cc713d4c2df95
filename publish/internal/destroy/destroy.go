// Package destroy is the destroy command: it surveys a release, asks, and removes it.
package destroy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
	"github.com/operatorhost/operatorhost/publish/internal/ledger"
	"github.com/operatorhost/operatorhost/publish/internal/target"
)

const defaultTimeout = 5 * time.Minute

// Input is the AppHost, its user and its clusters.
type Input struct {
	*model.App
	*console.Console
	Connector helmrelease.Connector
}

// Settings is the command line of destroy.
type Settings struct {
	// Environment may be empty when there is one publish target.
	Environment string
	DeleteCRDs  bool
	// Deprovision also removes what the environment created in a cloud.
	Deprovision bool
	// Timeout is how long the finalizers may go without progress, and is zero for the default.
	Timeout time.Duration
}

// Run uninstalls the release. The namespace stays, and so do CRDs unless the settings say otherwise.
func Run(ctx context.Context, in Input, settings Settings) (*Result, error) {
	environment := settings.Environment
	t, err := target.ForEnvironment(in.App, environment)
	if err == nil {
		environment = t.Name
	} else if !settings.Deprovision || in.Environment(environment) == nil {
		// An environment that is only run against has no target, and may have been provisioned all the same.
		return nil, err
	}
	cloud, provisions := in.Connector.Provider(environment).(environments.Provisioner)
	if settings.Deprovision && !provisions {
		return nil, console.UsageError{Err: fmt.Errorf("--deprovision: environment %q creates nothing in a cloud", environment)}
	}
	result := newResult(helmrelease.Location{Environment: environment})
	if t != nil {
		if result, err = destroyRelease(ctx, in, t, settings); err != nil {
			return nil, err
		}
	}
	if !settings.Deprovision {
		return result, nil
	}
	in.Progress.Infof("%s", result.Summary())
	req := in.Connector.Request(ctx, environment, environments.ForExisting)
	req.DeployTarget = t != nil
	removed, err := cloud.Deprovision(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", environment, err)
	}
	result.Deprovisioned = append([]string{}, removed...)
	return result, nil
}

func destroyRelease(ctx context.Context, in Input, t *target.Deployable, settings Settings) (*Result, error) {
	namespace, operatorCRDs, err := readManifests(ctx, in, t)
	if err != nil {
		return nil, err
	}
	r, err := helmrelease.Connect(ctx, in.Connector, in.Connector.Request(ctx, t.Name, environments.ForExisting), t.Chart, namespace, false)
	if errors.Is(err, environments.ErrNoCluster) {
		return newResult(helmrelease.Locate(t.Chart, namespace)), nil
	}
	if err != nil {
		return nil, err
	}
	defer r.Close(ctx)
	deployments := ledger.For(in.StateDir, t.Name)
	entry, err := recognize(ctx, r, deployments)
	if err != nil {
		return nil, err
	}
	found, err := takeSurvey(ctx, r, operatorCRDs, settings.DeleteCRDs)
	if err != nil {
		return nil, err
	}
	result := newResult(r.Location)
	if r.Last.Installed() || len(found.crds) > 0 {
		if found, err = confirm(ctx, in.Console, r, found); err != nil {
			return nil, err
		}
		if result, err = remove(ctx, r.Saved(in.App, in.Console), r, found, cmp.Or(settings.Timeout, defaultTimeout)); err != nil {
			return nil, err
		}
	}
	return result, deployments.Remove(entry)
}

// readManifests returns the release's namespace, and the operators' CRDs, which the release lacks
// if they were skipped. Broken manifests stop a destroy only when nothing else names the namespace.
func readManifests(ctx context.Context, in Input, t *target.Deployable) (namespace string, crds []string, err error) {
	b, err := t.Load(ctx, in.App, in.Progress)
	switch {
	case ctx.Err() != nil:
		return "", nil, context.Cause(ctx)
	case err != nil && t.Namespace() == "":
		return "", nil, fmt.Errorf("%w\ndestroy needs the manifests to find the release's namespace: "+
			"fix them, or name it in Helm.Namespace", err)
	case err != nil:
		in.Progress.Warnf("going by the release alone: %v", err)
		return t.Namespace(), nil, nil
	}
	for _, op := range b.Operators {
		crds = append(crds, op.CRDNames...)
	}
	return b.Namespace, crds, nil
}

// recognize refuses a cluster other than those that were deployed to from here, if there are any.
func recognize(ctx context.Context, r *helmrelease.Release, deployments ledger.Ledger) (ledger.Entry, error) {
	here, err := r.Entry(ctx)
	if err != nil {
		return here, err
	}
	known, err := deployments.Entries()
	if err != nil || len(known) == 0 || slices.ContainsFunc(known, here.Same) {
		return here, err
	}
	now := fmt.Sprintf("now leads to another cluster, %s", here.Cluster)
	if slices.ContainsFunc(known, here.SameCluster) {
		if r.Last.Installed() {
			return here, nil
		}
		now = fmt.Sprintf("now names %s, which does not exist", r)
	}
	var places []string
	for _, e := range known {
		places = append(places,
			fmt.Sprintf("release %q in namespace %s of %s, through context %q", e.Release, e.Namespace, e.Cluster, e.Context))
	}
	return here, fmt.Errorf("environment %q %s, so nothing was removed. It was deployed as:\n  %s\n"+
		"Point the environment there again, as with --context or environments.WithContext. If that is gone for good, delete %s",
		r.Location.Environment, now, strings.Join(places, "\n  "), deployments.Path)
}
