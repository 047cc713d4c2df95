package model

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
)

// Run is how one operator runs as a local process.
type Run struct {
	Environment *environments.Environment
	// Policy is nil for the default.
	Policy                   *crdlifecycle.Policy
	ExtraCRDs                []CRDSource
	IncludeCRDs, ExcludeCRDs []string
	FinalizersOnStop         bool
	// FinalizerDeadline is 0 for the default.
	FinalizerDeadline time.Duration

	Args       []string
	Env        []corev1.EnvVar
	WorkingDir string
	// Files is by path in the container.
	Files                                              map[string]File
	ExplicitStart, AsServiceAccount, AlongsideDeployed bool

	// Webhooks is nil for the default, which depends on the cluster.
	Webhooks                   *bool
	WebhookHost, WebhookListen string

	// Seeds are paths of manifests, relative to the project's folder.
	Seeds []string

	// Mistakes are invalid or conflicting options, reported with the other declaration errors.
	Mistakes []error
}

// CRDSource is a path in the project, or in a module.
type CRDSource struct{ Module, Path string }

// File is a local path, or else a text.
type File struct{ Path, Text string }

// The placeholders in a run's arguments, variables and files.
const (
	WebhookPortPlaceholder = "$(APPHOST_WEBHOOK_PORT)"
	CertDirPlaceholder     = "$(APPHOST_CERT_DIR)"
)

// CleanFlags is the command line of clean.
type CleanFlags struct {
	// Environment, if set, is the only one to look in.
	Environment string
	// All includes what other AppHosts left.
	All  bool
	JSON bool
}

// RunFlags is the command line of run.
type RunFlags struct {
	// Command is what follows "--".
	Command              []string
	NoWatch, NoDashboard bool
	// Debug is the first operator's debugger address, or empty.
	Debug string
	// These override the operators' options.
	Webhooks, NoWebhooks, AsServiceAccount, AlongsideDeployed bool
}

// ExitError carries the exit code of the command that a run was given.
type ExitError struct{ Code int }

func (e ExitError) Error() string { return fmt.Sprintf("the command exited with code %d", e.Code) }
