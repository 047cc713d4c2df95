package environments

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Provider connects an environment to a cluster. Implement it to add a kind of
// cluster, and pass it to App.AddEnvironment. A provider may also be a
// [Validator], a [DeployChecker], a [Keeper] or a [Provisioner].
type Provider interface {
	// Connect returns once the API server answers. When it fails, it leaves
	// nothing behind. The cluster outlives ctx, until Close.
	Connect(ctx context.Context, req Request) (*Cluster, error)
}

// Validator is a Provider whose options are checked with the other declarations.
type Validator interface {
	Validate() error
}

// DeployChecker is a Provider that may refuse a deploy before anything is built.
type DeployChecker interface {
	// CheckDeploy is given the environment's name.
	CheckDeploy(name string) error
}

// Purpose says why a cluster is wanted.
type Purpose int

const (
	// ForRun wants a cluster for as long as the run lasts.
	ForRun Purpose = iota
	// ForDeploy wants a cluster with nodes, which stays afterwards.
	ForDeploy
	// ForExisting wants the cluster only if it is already there, as destroy and
	// clean do. Connect creates nothing, and returns ErrNoCluster instead.
	ForExisting
)

// ErrNoCluster answers a ForExisting request for a cluster that does not exist.
var ErrNoCluster = errors.New("the cluster does not exist")

// Request is what a provider is told when it connects.
type Request struct {
	// Name is the environment's name.
	Name string
	// AppID is a short DNS label that is the same for every run of one AppHost
	// on one machine, and differs between AppHosts. Use it to name clusters.
	AppID   string
	Purpose Purpose
	// Dir is the AppHost's folder, which relative paths in options start from.
	Dir string
	// StateDir is a folder that only this environment uses. It lasts between
	// runs, is ignored by git, and may not exist yet.
	StateDir string
	Progress *Progress
	// DeployTarget says that the environment is wanted as a deploy's target, and not a run's.
	DeployTarget bool
	// Workloads are what a deploy is about to install.
	Workloads []Workload
	// CRDs are the names of those that the workloads define.
	CRDs []string
	// Modules are the paths of the operators' Go modules. Unlike AppID, they are the same in every clone.
	Modules []string
	// Confirm asks the user, unless --yes was given, and fails for anything but yes.
	Confirm func(question string) error
}

// Cluster is a connection to an API server.
type Cluster struct {
	// Description names the cluster to the user, as in `kind cluster "dev"`.
	Description string
	// Kubeconfig has one context, which is current, and no relative paths.
	Kubeconfig *clientcmdapi.Config
	// Local says that the cluster is known to run on this machine.
	Local bool
	// Disposable says that Close destroys the cluster and all that is in it.
	Disposable bool
	// LoadImage puts an image into the nodes, from a file in the format of
	// "docker save". It is nil where images go through a registry.
	LoadImage func(ctx context.Context, archive string) error
	// Registry is where images are pushed. If it is set, LoadImage is not used.
	Registry *Registry
	// Identities are by workload, for those that have one in a cloud.
	Identities map[string]Identity
	// RemoveAbandoned destroys the cluster. It is set only in answer to
	// ForExisting, for a throw-away cluster whose run is dead. Such a cluster may
	// be stopped or half made, and then Kubeconfig is empty and RESTConfig fails.
	RemoveAbandoned func(ctx context.Context) error
	// Done receives the cause, once, if the cluster dies before Close. It is never closed, and
	// it is nil where the provider cannot tell. The provider must not wait for a receiver.
	Done <-chan error
	// Close releases the cluster, and returns promptly for one that has died. It may be nil.
	Close func(ctx context.Context) error
}

// RESTConfig returns a new client configuration for the cluster.
func (c *Cluster) RESTConfig() (*rest.Config, error) {
	if c.RemoveAbandoned != nil && c.Kubeconfig.CurrentContext == "" {
		return nil, fmt.Errorf("%s was left by a killed run and does not answer: remove it with \"apphost clean\"", c.Description)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*c.Kubeconfig, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the credentials for %s: %w", c.Description, err)
	}
	// The server's own flow control applies; the client's default would make 200 CRDs take 40 s.
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	return config, nil
}
