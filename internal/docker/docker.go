// Package docker finds the Docker daemon, for the leaves that use Testcontainers.
package docker

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"
)

// silence stops Testcontainers from writing across the progress lines.
var silence = sync.OnceFunc(func() { log.SetDefault(log.NewNoopLogger()) })

// Find returns the daemon, which must be on this machine.
func Find(ctx context.Context) (docker *testcontainers.DockerProvider, err error) {
	silence()
	defer func() {
		// Testcontainers panics in some of its searches for a daemon.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	if err := followContext(ctx); err != nil {
		return nil, err
	}
	// Testcontainers would move on to another daemon if the one that is named is away.
	if os.Getenv(client.EnvOverrideHost) != "" {
		named, err := client.New(client.FromEnv)
		if err != nil {
			return nil, err
		}
		defer named.Close()
		if err := check(ctx, named); err != nil {
			return nil, err
		}
	}
	if docker, err = testcontainers.NewDockerProvider(); err != nil {
		return nil, err
	}
	return docker, check(ctx, docker.Client())
}

func check(ctx context.Context, docker client.APIClient) error {
	if !onThisMachine(docker.DaemonHost()) {
		return fmt.Errorf("the daemon at %s is elsewhere, and ports are published on loopback only", docker.DaemonHost())
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_, err := docker.Ping(ctx, client.PingOptions{})
	return err
}

func onThisMachine(daemon string) bool {
	address, err := url.Parse(daemon)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	return address.Scheme == "unix" || address.Scheme == "npipe" || address.Hostname() == "localhost" || ip.IsLoopback()
}
