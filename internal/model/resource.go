package model

import corev1 "k8s.io/api/core/v1"

// Kind is what sort of thing a resource is. Its text is what status shows.
type Kind string

// The kinds.
const (
	GoApp      Kind = "go-app"
	Executable Kind = "executable"
	Container  Kind = "container"
	External   Kind = "external-service"
	HelmChart  Kind = "helm-chart"
	Manifests  Kind = "manifests"
)

// Resource is something that runs beside the operators, or that a cluster needs
// first. Its Args, Env, URL and ConnectionString may hold placeholders: see the wire package.
type Resource struct {
	Name string
	Kind Kind
	Wiring

	// Dir is a Go app's main package, or an executable's working directory, as an absolute path.
	Dir string
	// CacheDir is a folder of the resource's own in the state folder.
	CacheDir string
	Command  string
	Args     []string
	// Env does not include what References or Endpoints set.
	Env []corev1.EnvVar

	// Image is a container's, or the one that published output names for a Go app.
	Image string

	// URL is an external service's. It has one endpoint, named "http" or "https" after the scheme if that is known, else "http".
	URL       string
	Endpoints []Endpoint
	// HealthPath is asked of the first endpoint, if it is not empty.
	HealthPath       string
	ConnectionString string
	ExplicitStart    bool

	// RunOnly keeps it out of every chart. It is set for every executable.
	RunOnly bool
	// PublishTo limits it to the charts of some environments. Empty means all.
	PublishTo []string

	// Environment is where a chart or manifests are installed, by run and by deploy. Other kinds have none.
	Environment string
	// Paths are the manifests, as absolute paths.
	Paths []string
	Chart Chart
}

// Endpoint is a named port.
type Endpoint struct {
	Name, Scheme string
	// Port is the one inside a container or a pod. A local process gets a free one instead.
	Port int32
	// Variable, if not empty, tells the program which port to listen on.
	Variable string
}

// Chart is a Helm chart that a cluster needs first.
type Chart struct {
	// Ref is an absolute path of a folder or an archive, an oci:// address, or a name in Repository.
	Ref, Repository, Version string
	// Namespace defaults to the resource's name, which is also the release's.
	Namespace string
	// Values are "key=value" as for --set, and StringValues as for --set-literal. ValueFiles are absolute paths.
	Values, StringValues, ValueFiles []string
}

// Wiring is how an operator or a resource depends on others.
type Wiring struct {
	// References are names of resources. See wire.Refer.
	References []string
	Waits      []Wait
}

// Wait holds a start back until another is ready, or has completed.
type Wait struct {
	Name       string
	Completion bool
}

// Parameter is a value that is given when the AppHost is used.
type Parameter struct {
	Name    string
	Secret  bool
	Default *string
	// Image marks one that stands for an operands' image.
	Image bool
}
