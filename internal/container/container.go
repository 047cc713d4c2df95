// Package container is how a run starts containers without importing a container SDK.
package container

import (
	"context"
	"io"

	"github.com/operatorhost/operatorhost/internal/process"
)

// Runner keeps the container SDK out of AppHosts that declare no container.
type Runner interface {
	// Check fails if containers cannot be run here, and changes nothing.
	Check(ctx context.Context) error
	// RemoveLeftovers removes the containers of an AppHost's dead runs, and names them.
	RemoveLeftovers(ctx context.Context, appID string) ([]string, error)
	// Start runs a container that outlives ctx, and not the AppHost.
	Start(ctx context.Context, spec Spec) (process.Child, error)
}

// Spec is one container to run.
type Spec struct {
	// AppID, RunDir and Name identify it. It is a leftover once RunDir is no live run's.
	AppID, RunDir, Name string
	Image               string
	// Ports maps a port in the container to the loopback port to publish it on.
	Ports map[int32]int
	// Settings returns the arguments and the NAME=VALUE variables. It calls reach for
	// each loopback port of this machine that they name, to learn the container's address for it.
	Settings func(reach func(port int) (host string, reachedPort int, err error)) (args, env []string, err error)
	Output   io.Writer
}
