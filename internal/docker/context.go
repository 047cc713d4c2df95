package docker

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/moby/moby/client"

	"github.com/operatorhost/operatorhost/internal/process"
)

// followContext names the daemon of the docker program's context in DOCKER_HOST, as Testcontainers does not read contexts.
func followContext(ctx context.Context) error {
	if os.Getenv(client.EnvOverrideHost) != "" {
		return nil
	}
	var out bytes.Buffer
	cmd := exec.Command("docker", "context", "inspect", "--format", "{{.Name}} {{.Endpoints.docker.Host}}")
	cmd.Stdout = &out
	// With no docker program, or no context of the user's choice, Testcontainers' own search applies.
	if process.Run(ctx, cmd) != nil {
		return nil
	}
	name, host, _ := strings.Cut(strings.TrimSpace(out.String()), " ")
	if name == "default" || !strings.Contains(host, "://") {
		return nil
	}
	if !onThisMachine(host) {
		return fmt.Errorf("the daemon of the Docker context %q is elsewhere, and ports are published on loopback only: "+
			"choose one on this machine with \"docker context use\" or DOCKER_HOST", name)
	}
	return os.Setenv(client.EnvOverrideHost, host)
}
