// Package model holds what an AppHost declared, checked and with absolute
// paths, in the form that run, publish and deploy consume.
package model

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
)

// App is one AppHost, during one command.
type App struct {
	// ID is the same for every run of this AppHost on this machine.
	ID string
	// Dir is the AppHost's folder.
	Dir string
	// StateDir is the .apphost folder, which exists.
	StateDir     string
	Environments []*environments.Environment
	Operators    []*Operator
	Resources    []*Resource
	Parameters   []*Parameter
	// Value finds a parameter's value, by a prompt if need be, and has Progress conceal it if it is secret.
	Value func(p *Parameter, useDefault bool) (string, error)

	Progress *progress.Reporter
	// Stdout is for results. Stdin and Stderr are for a command that the user gives.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Confirm asks the user, unless --yes was given. It returns an error for anything but yes.
	Confirm func(question string) error
}

// Abs resolves a path that may be relative to base.
func Abs(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Owner identifies the AppHost in a cluster. Unlike ID, it is the same in every clone on every machine.
func (a *App) Owner() string {
	var operators []string
	for _, o := range a.Operators {
		operators = append(operators, o.Name+" "+gobuild.ModulePath(o.Source.Dir))
	}
	slices.Sort(operators)
	sum := sha256.Sum256([]byte(strings.Join(operators, "\n")))
	return hex.EncodeToString(sum[:8])
}

// Request is what an environment's provider is told.
func (a *App) Request(env *environments.Environment, purpose environments.Purpose) environments.Request {
	return environments.Request{
		Name: env.Name(), AppID: a.ID, Purpose: purpose, Dir: a.Dir,
		StateDir: filepath.Join(a.StateDir, "environments", env.Name()), Progress: (*environments.Progress)(a.Progress), Confirm: a.Confirm,
	}
}

// Connect reaches an environment's cluster and says which one it is.
func (a *App) Connect(ctx context.Context, env *environments.Environment, req environments.Request) (*environments.Cluster, error) {
	cluster, err := env.Provider().Connect(ctx, req)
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
	// Subcommand comes before the arguments.
	Subcommand []string

	Env         []corev1.EnvVar
	Args        []string
	Replicas    *int32
	Resources   *corev1.ResourceRequirements
	GracePeriod *time.Duration
	// Image replaces the manifests' image as the chart's default.
	Image string

	Configure []func(*appsv1.Deployment)
	Objects   []*manifest.Object

	Wiring

	// Run is nil for an operator with no run target.
	Run *Run
	// Publish has one entry for each target.
	Publish []*Publish
}

// UsageError is a mistake on the command line, for which the program exits with 2.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }
