// Package runmode runs operators as local processes against a cluster. An
// AppHost uses its options, in RunWithKubernetes.
package runmode

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/model"
)

// Option changes how an operator runs locally. It has no effect on the chart.
// Paths are relative to the project's folder.
type Option func(*model.Run)

// WithEphemeralCRDs creates missing CRDs and removes only those when the run ends. It is the default.
func WithEphemeralCRDs() Option { return withPolicy(crdlifecycle.Ephemeral) }

// WithPersistentCRDs creates or updates the CRDs, and keeps them.
func WithPersistentCRDs() Option { return withPolicy(crdlifecycle.Persistent) }

// RequireExistingCRDs fails before the operator starts unless the cluster serves its CRDs.
func RequireExistingCRDs() Option { return withPolicy(crdlifecycle.Require) }

// SkipCRDs neither checks nor manages CRDs.
func SkipCRDs() Option { return withPolicy(crdlifecycle.Skip) }

func withPolicy(policy crdlifecycle.Policy) Option {
	return func(r *model.Run) {
		if r.Policy != nil && *r.Policy != policy {
			r.Mistakes = append(r.Mistakes, fmt.Errorf("the CRD policies %s and %s conflict: choose one", *r.Policy, policy))
		}
		r.Policy = &policy
	}
}

// WithCRDs adds the CRDs of other projects that the operator watches, from
// files, folders, kustomizations or a chart. They follow the operator's policy,
// except that one which somebody else installed is never updated.
func WithCRDs(paths ...string) Option { return WithCRDsFromModule("", paths...) }

// WithCRDsFromModule is WithCRDs for paths in a Go module, at the version that the
// operator's go.mod selects, or at the one named as in "module@v1.2.3".
func WithCRDsFromModule(module string, paths ...string) Option {
	return func(r *model.Run) {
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
	return func(r *model.Run) { r.IncludeCRDs = appendPatterns(r, r.IncludeCRDs, patterns) }
}

// ExcludeCRDs leaves the CRDs whose names match a pattern out of the run.
func ExcludeCRDs(patterns ...string) Option {
	return func(r *model.Run) { r.ExcludeCRDs = appendPatterns(r, r.ExcludeCRDs, patterns) }
}

func appendPatterns(r *model.Run, list, patterns []string) []string {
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
	return func(r *model.Run) { r.FinalizersOnStop = true }
}

// WithFinalizerDeadline is WithFinalizersOnStop with another deadline than 30 seconds.
func WithFinalizerDeadline(deadline time.Duration) Option {
	return func(r *model.Run) {
		if deadline <= 0 {
			r.Mistakes = append(r.Mistakes, fmt.Errorf("the finalizer deadline of %s leaves no time", deadline))
		}
		r.FinalizersOnStop, r.FinalizerDeadline = true, deadline
	}
}

// WithSeed creates the objects in files, folders or kustomizations once the
// operator is ready. An object that already exists is left as it is.
func WithSeed(paths ...string) Option {
	return func(r *model.Run) { r.Seeds = append(r.Seeds, paths...) }
}
