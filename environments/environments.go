// Package environments describes the clusters that an AppHost runs against and
// deploys to. It holds the contract that every provider implements, and the
// provider for a context in a kubeconfig.
package environments

import (
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Host is what a provider's AddCluster function needs of an AppHost. *apphost.App implements it.
type Host interface {
	AddEnvironment(name string, provider Provider) *Environment
}

// Helm names the chart and the release of an environment. Every field is optional.
type Helm struct {
	// ChartName defaults to the name of the first operator published there.
	ChartName string
	// ReleaseName defaults to the chart's name.
	ReleaseName string
	// Namespace is where operators run and where the release is installed. It
	// defaults to the manifests' own, else to "<operator>-system".
	Namespace string
	// ChartVersion is a semantic version, and defaults to 0.1.0.
	ChartVersion string
	// AppVersion defaults to the tag of the first operator's image.
	AppVersion  string
	Description string
}

// Environment is a named cluster. Declaring one does no I/O.
type Environment struct {
	name     string
	provider Provider
	helm     Helm
	helmSite declare.Site
}

// New is for implementations of Host. An AppHost calls App.AddEnvironment.
func New(name string, provider Provider) *Environment {
	return &Environment{name: name, provider: provider}
}

// WithHelm sets the chart's name, the release's name and the namespace.
func (e *Environment) WithHelm(helm Helm) *Environment {
	e.helm, e.helmSite = helm, declare.Caller()
	return e
}

// Name returns the name that the environment was declared with.
func (e *Environment) Name() string { return e.name }

// Helm returns the settings given to WithHelm, without defaults.
func (e *Environment) Helm() Helm { return e.helm }

// Provider returns what connects the environment to its cluster.
func (e *Environment) Provider() Provider { return e.provider }

// Kubeconfig returns a placeholder, which a run replaces by the text of a kubeconfig for the environment.
func (e *Environment) Kubeconfig() string {
	return wire.Ref{Name: e.name, Field: wire.Kubeconfig}.String()
}

// KubeconfigPath is Kubeconfig for the path of a private file.
func (e *Environment) KubeconfigPath() string {
	return wire.Ref{Name: e.name, Field: wire.KubeconfigPath}.String()
}
