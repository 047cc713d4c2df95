package engine

import (
	"context"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
)

// Input is what the apphost package hands to Run and Clean.
type Input struct {
	*model.App
	*console.Console
	Connector Connector
	// Containers is nil for an AppHost that declares none.
	Containers container.Runner
}

// Connector reaches the clusters of an AppHost's environments. The apphost package implements it.
type Connector interface {
	// Provider returns an environment's.
	Provider(environment string) environments.Provider
	// Request is what an environment's provider is told. Its Confirm gives up when ctx ends.
	Request(ctx context.Context, environment string, purpose environments.Purpose) environments.Request
	// Connect reaches the cluster that req names, and says through req.Progress which one it is. The cluster's Close is not nil.
	Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error)
}

// CleanSettings is the command line of clean.
type CleanSettings struct {
	// Environment, if set, is the only one to look in.
	Environment string
	// All includes what other AppHosts left.
	All bool
	// DeleteCluster deletes the clusters that were kept.
	DeleteCluster bool
}

// Settings is the command line of run.
type Settings struct {
	// Command is what follows "--".
	Command              []string
	NoWatch, NoDashboard bool
	// Debug is the first operator's debugger address, or empty.
	Debug string
	// These override the operators' options.
	Webhooks, NoWebhooks, AsServiceAccount, AlongsideDeployed bool
	ClusterNetwork, NoClusterNetwork                          bool
	// InPod runs every operator in its own pod.
	InPod bool
	// Registry replaces the environments' ways of delivering images.
	Registry string
	// NoPodFiles is runmode.WithoutPodFiles for every operator.
	NoPodFiles bool
	// NoActivity is runmode.WithoutActivity for every operator.
	NoActivity bool
	// Strict makes the run fail if it had a finding.
	Strict bool
	// AllowBreaking lets a persistent run change a schema in a way that harms stored objects, once those are saved.
	AllowBreaking bool
	// Folders are those from which a second terminal finds the run with no flag. The first is the AppHost's.
	Folders []string
	// DetachedOutput is the file that a detached run prints to.
	DetachedOutput string

	// faults is set by Verify, and has an entry for each operator.
	faults map[string]*fault.Injector
}
