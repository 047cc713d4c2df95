package runmode

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode/internal/install"
)

// Option changes how an operator runs locally. It has no effect on the chart.
// Paths are relative to the project's folder.
type Option func(*model.RunOptions)

// WithEphemeralCRDs creates missing CRDs and removes only those when the run ends. It is the default.
func WithEphemeralCRDs() Option { return withPolicy(model.EphemeralCRDs) }

// WithPersistentCRDs creates or updates the CRDs, and keeps them.
func WithPersistentCRDs() Option { return withPolicy(model.PersistentCRDs) }

// RequireExistingCRDs fails before the operator starts unless the cluster serves its CRDs.
func RequireExistingCRDs() Option { return withPolicy(model.RequireCRDs) }

// SkipCRDs neither checks nor manages CRDs.
func SkipCRDs() Option { return withPolicy(model.SkipCRDs) }

func withPolicy(policy model.CRDPolicy) Option {
	return func(r *model.RunOptions) {
		if r.PolicyChosen && r.Policy != policy {
			conflict := fmt.Errorf("the CRD policies %s and %s conflict: choose one", install.Policy(r.Policy), install.Policy(policy))
			r.Mistakes = append(r.Mistakes, conflict)
		}
		r.Policy, r.PolicyChosen = policy, true
	}
}

// WithCRDs adds the CRDs of other projects that the operator watches, from
// files, folders, kustomizations or a chart. They follow the operator's policy,
// except that one which somebody else installed is never updated.
func WithCRDs(paths ...string) Option { return WithCRDsFromModule("", paths...) }

// WithCRDsFromModule is WithCRDs for paths in a Go module, at the version that the
// operator's go.mod selects, or at the one named as in "module@v1.2.3".
func WithCRDsFromModule(module string, paths ...string) Option {
	return func(r *model.RunOptions) {
		if len(paths) == 0 || strings.HasPrefix(module, "-") {
			r.Mistakes = append(r.Mistakes, errors.New("third-party CRDs need a path, and a module's name where they come from one"))
		}
		for _, p := range paths {
			r.ExtraCRDs = append(r.ExtraCRDs, model.CRDSource{Module: module, Path: p})
		}
	}
}

// IncludeCRDs limits the run to the CRDs whose names match a pattern, such as "*.example.com".
func IncludeCRDs(patterns ...string) Option {
	return func(r *model.RunOptions) { r.IncludeCRDs = appendPatterns(r, r.IncludeCRDs, patterns) }
}

// ExcludeCRDs leaves the CRDs whose names match a pattern out of the run.
func ExcludeCRDs(patterns ...string) Option {
	return func(r *model.RunOptions) { r.ExcludeCRDs = appendPatterns(r, r.ExcludeCRDs, patterns) }
}

func appendPatterns(r *model.RunOptions, list, patterns []string) []string {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			r.Mistakes = append(r.Mistakes, fmt.Errorf("the CRD pattern %q: %w", pattern, err))
		}
	}
	return append(list, patterns...)
}

// WithFinalizersOnStop deletes the instances of the CRDs that are about to be
// removed while the operator still runs, so that its finalizers do their work.
// Those that are not done by the deadline are skipped.
func WithFinalizersOnStop() Option {
	return func(r *model.RunOptions) { r.FinalizersOnStop = true }
}

// WithFinalizerDeadline is WithFinalizersOnStop with another deadline than 30 seconds.
func WithFinalizerDeadline(deadline time.Duration) Option {
	return func(r *model.RunOptions) {
		if deadline <= 0 {
			r.Mistakes = append(r.Mistakes, fmt.Errorf("the finalizer deadline of %s leaves no time", deadline))
		}
		r.FinalizersOnStop, r.FinalizerDeadline = true, deadline
	}
}

// WithSeed creates the objects in files, folders or kustomizations once the
// operator is ready. An object that already exists is left as it is.
func WithSeed(paths ...string) Option {
	return func(r *model.RunOptions) { r.Seeds = append(r.Seeds, paths...) }
}
