package k3s

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	k3smodule "github.com/testcontainers/testcontainers-go/modules/k3s"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/operatorhost/operatorhost/environments/internal/managed"
)

const (
	claimLabel   = "operatorhost.dev/claim"
	startTimeout = 5 * time.Minute
)

var (
	apiPort  = network.MustParsePort("6443/tcp")
	loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
)

func (n *node) Create(ctx context.Context, claim *managed.Claim) error {
	// The request to create is never interrupted: the daemon might finish it after the clean-up.
	started, err := k3smodule.Run(context.WithoutCancel(ctx), n.image,
		testcontainers.WithName(n.name),
		testcontainers.WithNoStart(),
		testcontainers.WithCmdArgs(kubeletArgs...),
		testcontainers.WithEnv(proxyEnv()),
		testcontainers.WithLabels(map[string]string{claimLabel: claim.Mark()}),
		// The claim decides when the cluster goes. Even a throw-away one may be kept later, by a deploy.
		testcontainers.WithConfigModifier(func(config *container.Config) {
			maps.DeleteFunc(config.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "org.testcontainers") })
		}),
		testcontainers.CustomizeRequestOption(func(req *testcontainers.GenericContainerRequest) error {
			req.ExposedPorts = []string{apiPort.String()}
			return nil
		}),
		testcontainers.WithHostConfigModifier(func(config *container.HostConfig) {
			config.PortBindings = network.PortMap{apiPort: {{HostIP: loopback}}}
			// The module asks for the host's cgroup namespace, in which pods never start on some engines.
			config.CgroupnsMode = ""
		}),
		// The module's own line, with time for a busy machine.
		testcontainers.WithWaitStrategyAndDeadline(startTimeout, wait.ForLog("Node controller sync successful").WithStartupTimeout(startTimeout)),
	)
	if err != nil {
		return err
	}
	err = started.Start(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("%s did not start, so check that it is a k3s image and that Docker may run privileged containers: %w%s",
			n.image, err, lastWords(ctx, started))
	}
	return nil
}

func lastWords(ctx context.Context, c testcontainers.Container) string {
	logs, err := c.Logs(ctx)
	if err != nil {
		return ""
	}
	defer logs.Close()
	output, _ := io.ReadAll(logs)
	return managed.LastLines(output)
}
