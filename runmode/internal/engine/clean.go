package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// Cleaned is what clean removed in one environment or, with no Environment, among the containers.
type Cleaned struct {
	Environment string   `json:"environment,omitempty"`
	Removed     []string `json:"removed"`
}

// Clean removes what dead runs left, and returns that even with an error.
func Clean(ctx context.Context, in *Input, settings CleanSettings) ([]Cleaned, error) {
	if err := store.RemoveDeadRuns(); err != nil {
		return nil, err
	}
	targets := slices.DeleteFunc(slices.Clone(in.Environments), func(env *model.Environment) bool {
		if settings.Environment != "" {
			return env.Name != settings.Environment
		}
		return !slices.ContainsFunc(in.Operators, func(o *model.Operator) bool { return o.Run != nil && o.Run.Environment == env.Name })
	})
	if settings.Environment != "" && len(targets) == 0 {
		return nil, console.UsageError{Err: fmt.Errorf("the AppHost has no environment %q", settings.Environment)}
	}
	results := []Cleaned{}
	var errs []error
	record := func(environment string, removed []string, err error) {
		errs = append(errs, err)
		if len(removed) > 0 {
			results = append(results, Cleaned{Environment: environment, Removed: removed})
		}
	}
	for _, env := range in.Environments {
		if settings.Environment != "" && env.Name != settings.Environment {
			continue
		}
		if settings.DeleteCluster {
			found, removed, err := deleteKept(ctx, in, env.Name)
			record(env.Name, removed, err)
			if found {
				continue
			}
		}
		if !slices.Contains(targets, env) {
			continue
		}
		removed, err := cleanEnvironment(ctx, in, env.Name, settings.All)
		record(env.Name, removed, err)
	}
	// Nobody is asked, as a leftover container holds no data.
	if in.Containers != nil && settings.Environment == "" {
		removed, err := in.Containers.RemoveLeftovers(ctx, in.ID)
		record("", removed, err)
	}
	return results, errors.Join(errs...)
}

func cleanEnvironment(ctx context.Context, in *Input, name string, anyOwner bool) (removed []string, err error) {
	c, err := in.Connector.Connect(ctx, in.Connector.Request(ctx, name, environments.ForExisting))
	if errors.Is(err, environments.ErrNoCluster) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Close(context.WithoutCancel(ctx))) }()
	if c.RemoveAbandoned != nil {
		return removeAbandoned(ctx, in.Console, c)
	}
	store, err := storeFor(in, name, c)
	if err != nil {
		return nil, err
	}
	owner, err := ownership.New(store.Clients.Config, in.Owner)
	if err != nil {
		return nil, err
	}
	remains, err := findRemains(ctx, in, name, owner, anyOwner)
	if err != nil || remains.Empty() {
		return nil, err
	}
	in.Progress.Infof("Dead runs left this in %s:\n  %s", c.Description, strings.Join(describeRemains(remains), "\n  "))
	guard := cluster.NewGuard(store, backup.Clean)
	defer func() { err = errors.Join(err, guard.Close(err)) }()
	owner.Guard = guard
	// The instances are counted before the question. If they cannot be saved, the webhooks are still worth removing.
	if err := guard.Approve(ctx, remains.CRDs); err != nil && ctx.Err() == nil {
		in.Progress.Warnf("%v", err)
	}
	if err := in.Confirm(ctx, "Remove it?"); err != nil {
		return nil, err
	}
	return removeRemains(ctx, owner, remains, in.Progress.Resource(event.KindCluster, name))
}

// findRemains reads the operators' manifests only for a user who may not list Leases everywhere, to learn where theirs are.
func findRemains(ctx context.Context, in *Input, environment string, owner *ownership.Run, anyOwner bool) (ownership.Remains, error) {
	owner.UseNamespaces(in.Environment(environment).Helm.Namespace)
	remains, err := owner.FindRemains(ctx, anyOwner)
	if !apierrors.IsForbidden(err) {
		return remains, err
	}
	for _, o := range in.Operators {
		if o.Run == nil || o.Run.Environment != environment {
			continue
		}
		p, err := project.LoadOperator(ctx, o)
		if err != nil {
			return remains, err
		}
		owner.UseNamespaces(p.Namespace)
	}
	return owner.FindRemains(ctx, anyOwner)
}

func removeAbandoned(ctx context.Context, user *console.Console, c *environments.Cluster) ([]string, error) {
	if err := user.Confirm(ctx, fmt.Sprintf("A killed run left %s. Remove it?", c.Description)); err != nil {
		return nil, err
	}
	step := user.Progress.Step("Removing %s", c.Description)
	if err := step.Done(c.RemoveAbandoned(ctx)); err != nil {
		return nil, err
	}
	return []string{c.Description}, nil
}

func describeRemains(remains ownership.Remains) []string {
	var items []string
	others := 0
	for _, ref := range remains.Objects {
		if ref.IsCRD() {
			items = append(items, ref.String()+", with all its instances, whose finalizers will not run")
			continue
		}
		others++
		if others <= cluster.ShownObjects {
			items = append(items, ref.String())
		}
	}
	if others > cluster.ShownObjects {
		items = append(items, fmt.Sprintf("%d more objects that a run created", others-cluster.ShownObjects))
	}
	for _, ref := range remains.Redirected {
		items = append(items, "the local conversion address of "+ref.String())
	}
	for _, run := range remains.Runs {
		items = append(items, "the Lease "+run)
	}
	return items
}

func removeRemains(ctx context.Context, owner *ownership.Run, remains ownership.Remains, report *progress.Resource) ([]string, error) {
	webhooks, takeOverErr := owner.TakeOver(ctx, remains)
	cluster.Tell(report, webhooks)
	rest, closeErr := owner.Close(ctx)
	cluster.Tell(report, rest)
	var removed []string
	for _, ref := range slices.Concat(webhooks.Removed, rest.Removed) {
		removed = append(removed, ref.String())
	}
	if err := errors.Join(takeOverErr, closeErr); err != nil {
		return removed, err
	}
	return append(removed, remains.Runs...), nil
}
