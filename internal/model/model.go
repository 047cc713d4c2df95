// Package model holds what an AppHost declared, checked and with absolute
// paths, in the form that run, publish and deploy consume.
package model

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
)

// App is one AppHost, during one command.
type App struct {
	// ID is the same for every run of this AppHost on this machine.
	ID string
	// Dir is the AppHost's folder, which relative paths in options start from.
	Dir string
	// StateDir is the .apphost folder, which exists.
	StateDir     string
	Environments []*environments.Environment
	Operators    []*Operator

	Progress *progress.Reporter
	// Stdout is for results.
	Stdout io.Writer
	// Confirm asks the user, unless --yes was given. It returns an error for anything but yes.
	Confirm func(question string) error
}

// Connect reaches an environment's cluster and says which one it is.
func (a *App) Connect(ctx context.Context, env *environments.Environment, purpose environments.Purpose) (*environments.Cluster, error) {
	cluster, err := env.Provider().Connect(ctx, environments.Request{
		Name:     env.Name(),
		AppID:    a.ID,
		Purpose:  purpose,
		StateDir: filepath.Join(a.StateDir, "environments", env.Name()),
		Progress: a.Progress,
	})
	if err != nil {
		return nil, fmt.Errorf("environment %q: %w", env.Name(), err)
	}
	if cluster.Close == nil {
		cluster.Close = func(context.Context) error { return nil }
	}
	a.Progress.Infof("Environment %q is %s", env.Name(), cluster.Description)
	return cluster, nil
}

// Operator is one operator and the settings that hold in every mode.
type Operator struct {
	Name    string
	Source  project.Spec
	LDFlags []string

	Env         []corev1.EnvVar
	Args        []string
	Replicas    *int32
	Resources   *corev1.ResourceRequirements
	GracePeriod *time.Duration
	// Image replaces the manifests' image as the chart's default.
	Image string

	// Run is nil for an operator with no run target.
	Run *Run
	// Publish has one entry for each target.
	Publish []*Publish
}

// UsageError is a mistake on the command line, for which the program exits with 2.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }
