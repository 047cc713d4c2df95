// Package runmode runs operators as local processes against a cluster. An
// AppHost uses its options, in RunWithKubernetes.
package runmode

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/model"
)

// Option changes how an operator runs locally. It has no effect on the chart.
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

// WithArgs passes arguments to the local process. A flag replaces the Deployment's of the same name.
func WithArgs(args ...string) Option {
	return func(r *model.Run) { r.Args = append(r.Args, args...) }
}

// WithEnv sets a variable for the local process, in place of the Deployment's.
func WithEnv(name, value string) Option {
	return func(r *model.Run) {
		if err := model.CheckEnvName(name); err != nil {
			r.Mistakes = append(r.Mistakes, err)
		}
		r.Env = model.MergeEnv(r.Env, []corev1.EnvVar{{Name: name, Value: value}})
	}
}

// WithSeed creates the objects in files, folders or kustomizations once the
// operator is ready. Paths are relative to the project's folder. An object that
// already exists is left as it is.
func WithSeed(paths ...string) Option {
	return func(r *model.Run) { r.Seeds = append(r.Seeds, paths...) }
}
