// Package managed decides when a cluster in containers is created, reused, kept
// and removed. A provider supplies the Driver that does each.
package managed

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"

	"github.com/operatorhost/operatorhost/environments"
)

// Driver works on the containers of the cluster with one name.
type Driver interface {
	// Inspect lists the nodes, stopped ones too. There are none if the cluster does not exist.
	Inspect(ctx context.Context) ([]Node, error)
	// Pull fetches the image if it is missing.
	Pull(ctx context.Context) error
	// Create gives every node the claim's mark. It leaves the removal of a failed cluster to its caller.
	Create(ctx context.Context, claim *Claim) error
	// Connect fills in Kubeconfig and LoadImage, without waiting for the API server.
	Connect(ctx context.Context) (*environments.Cluster, error)
	// Remove is called only once the claim is known to cover the cluster.
	Remove(claim *Claim) error
	// RemoveHint is the command with which a user removes the cluster.
	RemoveHint() string
}

// Node is one container.
type Node struct {
	Name    string
	Running bool
	// Marks are the values among which a claim's mark would be.
	Marks []string
}

func describe(tool, name string) string { return fmt.Sprintf("%s cluster %q", tool, name) }

// LastLines is the end of some output, ready to follow an error's text.
func LastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.TrimRight("\n"+strings.Join(lines[max(0, len(lines)-20):], "\n"), "\n")
}

const readyTimeout = time.Minute

func awaitReady(ctx context.Context, cluster *environments.Cluster, timeout time.Duration) error {
	config, err := cluster.RESTConfig()
	if err != nil {
		return err
	}
	config.Timeout = 5 * time.Second
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, timeout, true, func(context.Context) (bool, error) {
		err = client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		return err == nil, nil
	})
	return err
}
