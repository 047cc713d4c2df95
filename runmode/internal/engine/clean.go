package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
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
	for _, env := range targets {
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
	config, err := c.RESTConfig()
	if err != nil {
		return nil, err
	}
	owner, err := ownership.New(config, in.Owner)
	if err != nil {
		return nil, err
	}
	remains, err := owner.FindRemains(ctx, anyOwner)
	if err != nil || remains.Empty() {
		return nil, err
	}
	in.Progress.Infof("Dead runs left this in %s:\n  %s", c.Description, strings.Join(describeRemains(remains), "\n  "))
	if err := in.Confirm(ctx, "Remove it?"); err != nil {
		return nil, err
	}
	return removeRemains(ctx, owner, remains, in.Progress.Resource(event.KindCluster, name))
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
	for _, ref := range remains.Objects {
		item := ref.String()
		if ref.IsCRD() {
			item += ", with all its instances, whose finalizers will not run"
		}
		items = append(items, item)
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
