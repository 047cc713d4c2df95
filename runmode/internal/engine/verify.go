package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/earlier"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/verdict"
	"github.com/operatorhost/operatorhost/internal/wire"
	"github.com/operatorhost/operatorhost/runmode/internal/verify"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
)

// VerifySettings is the command line of verify.
type VerifySettings struct {
	verify.Options
	// Seeds, as absolute paths, replace those of the declaration.
	Seeds []string
	// Debug is the first operator's debugger address, or empty.
	Debug      string
	NoWebhooks bool
}

// Verify tries faults on the operators, and hands the result to show. The Connector must give only throw-away clusters.
func Verify(ctx context.Context, in *Input, settings VerifySettings, show func(*verdict.Report) error) error {
	for _, id := range settings.Cases {
		if scenario, _, _ := strings.Cut(id, ":"); !slices.Contains(verify.Scenarios(), scenario) {
			return console.UsageError{Err: fmt.Errorf("--case takes the ID of a case, or a scenario: %s", strings.Join(verify.Scenarios(), ", "))}
		}
	}
	present, notes := forVerify(in.App, settings.Seeds)
	if !slices.ContainsFunc(present.Operators, runs) {
		return errors.New("there is no operator to verify: give one a run target with RunWithKubernetes, and no explicit start")
	}
	var before *model.App
	if settings.From != "" {
		commit, err := earlier.Open(settings.From)
		if err != nil {
			return err
		}
		defer commit.Close()
		cache, err := process.NewTempDir("", "from-cache")
		if err != nil {
			return err
		}
		defer cache.Remove()
		if before, err = atCommit(ctx, present, commit, cache.Path); err != nil {
			return console.UsageError{Err: fmt.Errorf("--from %s: %w", settings.From, err)}
		}
	}
	hostOne := func(ctx context.Context, atEarlier bool, use func(context.Context, *verify.Run) error) error {
		own := *in
		own.App = present
		if atEarlier {
			own.App = before
		}
		return hostForVerify(ctx, &own, settings, present, use)
	}
	return verify.Verify(ctx, verify.Input{Options: settings.Options, Progress: in.Progress, Host: hostOne, Notes: notes, Show: show})
}

func runs(o *model.Operator) bool { return o.Run != nil && !o.Run.ExplicitStart }

func hostForVerify(ctx context.Context, in *Input, settings VerifySettings, present *model.App, use func(context.Context, *verify.Run) error) error {
	run := Settings{NoWatch: true, NoDashboard: !settings.Stay, Debug: settings.Debug, NoWebhooks: settings.NoWebhooks, faults: map[string]*fault.Injector{}}
	for _, o := range in.Operators {
		run.faults[o.Name] = fault.New()
	}
	// Each case starts and stops everything, and the report has the findings and the output that matter.
	in.Progress.Hide(func(e event.Event) bool {
		return slices.Contains([]event.Type{event.TypeLog, event.TypeFinding, event.TypeFindingCleared, event.TypeObject}, e.Type)
	})
	err := host(ctx, in, run, func(ctx context.Context, r running) error {
		in.Progress.Hide(func(e event.Event) bool { return e.Resource != "" })
		v := verifyRun{running: r, in: in, present: present, faults: run.faults, samples: len(settings.Seeds) == 0}
		defer v.abandon()
		return use(ctx, v.run())
	})
	if _, notStarted := errors.AsType[startError](err); notStarted {
		return verify.Doubt{Err: err}
	}
	return err
}

// forVerify returns the declaration as verify runs it. It shares no folder and no ID with a run, so the two can work side by side.
func forVerify(declared *model.App, seeds []string) (_ *model.App, notes []string) {
	app := *declared
	app.ID, app.StateDir = "verify-"+app.ID, filepath.Join(app.StateDir, "verify")
	app.Operators, app.Resources = nil, nil
	replace, environment := len(seeds) > 0, ""
	for _, o := range declared.Operators {
		spec := *o
		app.Operators = append(app.Operators, &spec)
		if !runs(o) {
			notes = append(notes, fmt.Sprintf("Operator %q is not verified, as a run does not start it.", o.Name))
		}
		if o.Run == nil {
			continue
		}
		run := *o.Run
		spec.Run, spec.Source.CacheDir = &run, filepath.Join(app.StateDir, "operators", o.Name)
		run.Policy, run.FinalizersOnStop, run.InPod, run.NoActivity = model.EphemeralCRDs, false, false, false
		run.WebhookHost, run.WebhookListen = "", ""
		// The hook for the cluster's network is how a call to a pod is seen, and keeps that off this machine's network.
		run.ClusterNetwork = nil
		if replace {
			run.Seeds = nil
		}
		if environment == "" && runs(o) {
			environment, run.Seeds = run.Environment, slices.Concat(run.Seeds, seeds)
		}
	}
	for _, r := range declared.Resources {
		spec := *r
		spec.CacheDir = filepath.Join(app.StateDir, "resources", r.Name)
		if r.Kind == model.GoApp || r.Kind == model.Executable {
			// It would otherwise find the user's own clusters.
			kubeconfig := corev1.EnvVar{Name: "KUBECONFIG", Value: wire.Ref{Name: environment, Field: wire.KubeconfigPath}.String()}
			spec.Env = append([]corev1.EnvVar{kubeconfig}, r.Env...)
		}
		app.Resources = append(app.Resources, &spec)
	}
	return &app, notes
}

// atCommit returns the declaration with each operator's earlier source and seeds. One that did not exist yet stays as it is.
func atCommit(ctx context.Context, present *model.App, commit *earlier.Commit, cache string) (*model.App, error) {
	app, found := *present, false
	app.Operators = slices.Clone(present.Operators)
	for i, o := range present.Operators {
		if !runs(o) {
			continue
		}
		checkout, err := commit.Checkout(ctx, o.Source.Dir)
		if err != nil {
			return nil, err
		}
		source, existed := checkout.Source(o.Source, cache)
		if !existed {
			continue
		}
		spec, run := *o, *o.Run
		spec.Source, spec.Run, run.Seeds = source, &run, nil
		for _, path := range o.Run.Seeds {
			run.Seeds = append(run.Seeds, model.Abs(o.Source.Dir, path))
		}
		run.Seeds = checkout.Paths(run.Seeds)
		app.Operators[i], found = &spec, true
	}
	if !found {
		return nil, errors.New("no operator existed at that commit: name a later one")
	}
	return &app, nil
}
