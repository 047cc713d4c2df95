package model

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
)

// Run is how one operator runs as a local process.
type Run struct {
	Environment *environments.Environment
	// Policy is nil for the default.
	Policy *crdlifecycle.Policy
	Args   []string
	Env    []corev1.EnvVar
	// Seeds are paths of manifests, relative to the project's folder.
	Seeds []string

	// Mistakes are invalid or conflicting options, reported with the other declaration errors.
	Mistakes []error
}

// RunFlags is the command line of run.
type RunFlags struct {
	// Command is what follows "--".
	Command []string
}

// ExitError carries the exit code of the command that a run was given.
type ExitError struct{ Code int }

func (e ExitError) Error() string { return fmt.Sprintf("the command exited with code %d", e.Code) }
