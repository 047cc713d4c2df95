package model

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Run is how one operator runs as a local process.
type Run struct {
	Environment              string
	Policy                   CRDPolicy
	ExtraCRDs                []CRDSource
	IncludeCRDs, ExcludeCRDs []string
	FinalizersOnStop         bool
	// AllowBreaking is set by the command line only.
	AllowBreaking bool
	// FinalizerDeadline is 0 for the default.
	FinalizerDeadline time.Duration

	Args       []string
	Env        []corev1.EnvVar
	WorkingDir string
	// Files is by path in the container.
	Files                                              map[string]File
	ExplicitStart, AsServiceAccount, AlongsideDeployed bool
	// NoPodFiles keeps the process out of a mount namespace.
	NoPodFiles bool
	// NoActivity leaves its requests unseen.
	NoActivity bool

	// InPod runs it in its own pod instead.
	InPod bool

	// Webhooks is nil for the default, which depends on the cluster.
	Webhooks                   *bool
	WebhookHost, WebhookListen string

	// ClusterNetwork is nil for the default, which depends on the cluster.
	ClusterNetwork *bool

	// Seeds are paths of manifests, relative to the project's folder.
	Seeds []string
}

// RunOptions is a Run while its options are applied.
type RunOptions struct {
	Run
	// PolicyChosen says that an option has set Policy.
	PolicyChosen bool
	// Mistakes are invalid or conflicting options, reported with the other declaration errors.
	Mistakes []error
}

// CRDPolicy says how a run treats CRDs. The crdlifecycle package describes each.
type CRDPolicy int

// The policies, the default first.
const (
	EphemeralCRDs CRDPolicy = iota
	PersistentCRDs
	RequireCRDs
	SkipCRDs
)

// CRDSource is a path in the project, or in a module.
type CRDSource struct{ Module, Path string }

// File is a local path, or else a text.
type File struct{ Path, Text string }

// The placeholders in a run's arguments, variables and files.
const (
	WebhookPortPlaceholder = "$(APPHOST_WEBHOOK_PORT)"
	CertDirPlaceholder     = "$(APPHOST_CERT_DIR)"
)
