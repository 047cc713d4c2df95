package runmode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/store"
)

// cleaned is the result of clean in one environment, or among the containers.
type cleaned struct {
	Environment string   `json:"environment,omitempty"`
	Removed     []string `json:"removed"`
}

// Clean is the clean command. It is called by the apphost package, not by an AppHost.
func Clean(ctx context.Context, app *Input, flags CleanSettings) error {
	if err := store.RemoveDeadRuns(); err != nil {
		return err
	}
	targets := slices.DeleteFunc(slices.Clone(app.Environments), func(env *model.Environment) bool {
		if flags.Environment != "" {
			return env.Name != flags.Environment
		}
		return !slices.ContainsFunc(app.Operators, func(o *model.Operator) bool { return o.Run != nil && o.Run.Environment == env.Name })
	})
	if flags.Environment != "" && len(targets) == 0 {
		return console.UsageError{Err: fmt.Errorf("the AppHost has no environment %q", flags.Environment)}
	}
	results := []cleaned{}
	var errs []error
	for _, env := range targets {
		removed, err := (&cluster{env: env, progress: app.Progress}).clean(ctx, app, flags.All)
		if errs = append(errs, err); len(removed) > 0 {
			results = append(results, cleaned{Environment: env.Name, Removed: removed})
		}
	}
	// Nobody is asked, as a leftover container holds no data.
	if app.Containers != nil && flags.Environment == "" {
		removed, err := app.Containers.RemoveLeftovers(ctx, app.ID)
		errs = append(errs, err)
		if len(removed) > 0 {
			results = append(results, cleaned{Removed: removed})
		}
	}
	err := errors.Join(errs...)
	switch {
	case flags.JSON:
		return errors.Join(err, json.NewEncoder(app.Stdout).Encode(results))
	case len(results) == 0 && err == nil:
		fmt.Fprintln(app.Stdout, "Nothing to clean.")
	}
	for _, result := range results {
		if result.Environment == "" {
			fmt.Fprintf(app.Stdout, "Removed %s.\n", strings.Join(result.Removed, ", "))
		} else {
			fmt.Fprintf(app.Stdout, "Cleaned environment %q.\n", result.Environment)
		}
	}
	return err
}

func (c *cluster) clean(ctx context.Context, app *Input, anyOwner bool) (removed []string, err error) {
	err = c.connect(ctx, app, environments.ForExisting)
	if errors.Is(err, environments.ErrNoCluster) {
		return nil, nil
	}
	if c.Cluster == nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Close(context.WithoutCancel(ctx))) }()
	if c.RemoveAbandoned != nil {
		if err := app.Confirm(ctx, fmt.Sprintf("A killed run left %s. Remove it?", c.Description)); err != nil {
			return nil, err
		}
		if err := c.progress.Step("Removing %s", c.Description).Done(c.RemoveAbandoned(ctx)); err != nil {
			return nil, err
		}
		return []string{c.Description}, nil
	} else if err != nil {
		return nil, err
	}

	remains, err := c.owner.FindRemains(ctx, anyOwner)
	if err != nil || remains.Empty() {
		return nil, err
	}
	var items []string
	for _, ref := range remains.Objects {
		if items = append(items, ref.String()); ref.IsCRD() {
			items[len(items)-1] += ", with all its instances, whose finalizers will not run"
		}
	}
	for _, ref := range remains.Redirected {
		items = append(items, "the local conversion address of "+ref.String())
	}
	for _, run := range remains.Runs {
		items = append(items, "the Lease "+run)
	}
	c.progress.Infof("Dead runs left this in %s:\n  %s", c.Description, strings.Join(items, "\n  "))
	if err := app.Confirm(ctx, "Remove it?"); err != nil {
		return nil, err
	}
	first, err := c.owner.TakeOver(ctx, remains)
	printReport(c.progress, first)
	rest, closeErr := c.owner.Close(ctx)
	printReport(c.progress, rest)
	for _, ref := range slices.Concat(first.Removed, rest.Removed) {
		removed = append(removed, ref.String())
	}
	if err = errors.Join(err, closeErr); err == nil {
		removed = append(removed, remains.Runs...)
	}
	return removed, err
}
