package k3s

import (
	"context"
	"fmt"

	"github.com/testcontainers/testcontainers-go"

	"github.com/operatorhost/operatorhost/internal/docker"
)

func findDocker(ctx context.Context) (*testcontainers.DockerProvider, error) {
	daemon, err := docker.Find(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("k3s needs Docker on this machine, so install or start it, or run on the embedded cluster, which needs none: %w", err)
	}
	return daemon, err
}
