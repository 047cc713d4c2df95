// Package omni is all that the controllers know of the back end.
package omni

import (
	"context"
	"errors"
	"time"
)

// Client is a connection to the back end. Implement it to use another than the simulator.
type Client interface {
	Ping(ctx context.Context) error
	// Sync creates or updates a cluster from its template.
	Sync(ctx context.Context, cluster, template string) (Cluster, error)
	// Delete succeeds if the cluster is already gone.
	Delete(ctx context.Context, cluster string, destroyMachines bool) error
	Kubeconfig(ctx context.Context, cluster string, request KubeconfigRequest) (Kubeconfig, error)
}

// Connection is what it takes to make a Client.
type Connection struct {
	Endpoint, Key         string
	InsecureSkipTLSVerify bool
}

// ErrUnauthorized means that the back end answered, and refused the key.
var ErrUnauthorized = errors.New("the back end refused the service account key: correct it in the connection's Secret")

// Running is the phase of a cluster that can be used.
const Running = "Running"

// Cluster is a remote cluster.
type Cluster struct {
	Template string `json:"template"`
	Phase    string `json:"phase"`
}

// KubeconfigRequest says whom a kubeconfig is for, and for how long.
type KubeconfigRequest struct {
	User   string        `json:"user"`
	Groups []string      `json:"groups"`
	TTL    time.Duration `json:"ttl"`
}

// Kubeconfig gives access to a workload cluster.
type Kubeconfig struct {
	Data    []byte    `json:"data"`
	Expires time.Time `json:"expires"`
}
