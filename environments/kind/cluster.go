package kind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// cluster is the kind cluster of one name, which may not exist.
type cluster struct {
	name   string
	engine *engine
	report *progress.Reporter
}

func (c *cluster) String() string { return fmt.Sprintf("kind cluster %q", c.name) }

func (c *cluster) removeHint() string { return "kind delete cluster --name " + c.name }

// node is what the engine says of a node's container.
type node struct {
	Name   string
	State  struct{ Running bool }
	Mounts []mount
}

type mount struct{ Destination string }

func (c *cluster) inspect(ctx context.Context) ([]node, error) {
	listed, err := c.engine.kind.ListNodes(c.name)
	if err != nil || len(listed) == 0 {
		return nil, withOutput(err)
	}
	args := []string{"container", "inspect"}
	for _, n := range listed {
		args = append(args, n.String())
	}
	out, err := c.engine.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var nodes []node
	if err := json.Unmarshal(out, &nodes); err != nil {
		return nil, fmt.Errorf("reading what %s says of its nodes: %w", c.engine.program, err)
	}
	return nodes, nil
}

// create leaves the removal of a failed cluster to its caller.
func (c *cluster) create(ctx context.Context, image string, mark v1alpha4.Mount, claim *claim) error {
	config := &v1alpha4.Cluster{Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: image, ExtraMounts: []v1alpha4.Mount{mark}}}}
	done := make(chan error, 1)
	go func() {
		done <- claim.withKubeconfig(func(path string) error {
			return c.engine.kind.Create(c.name, kindcluster.CreateWithV1Alpha4Config(config),
				kindcluster.CreateWithKubeconfigPath(path), kindcluster.CreateWithRetain(true))
		})
	}()
	select {
	case err := <-done:
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return withOutput(err)
	case <-ctx.Done():
	}
	// Create takes no context, but it gives up once its node is gone.
	for {
		_ = c.removeNodes(claim)
		select {
		case <-done:
			return context.Cause(ctx)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// remove deletes the cluster if the claim covers it, and ends the claim.
func (c *cluster) remove(claim *claim) error {
	if err := c.report.Step("Removing %s", c).Done(c.removeNodes(claim)); err != nil {
		return fmt.Errorf("removing %s, which the next run or %q will try again: %w", c, c.removeHint(), err)
	}
	return claim.keep()
}

// removeNodes takes no context, since it is what an interrupted run does last.
func (c *cluster) removeNodes(claim *claim) error {
	nodes, err := c.inspect(context.Background())
	if err != nil || len(nodes) == 0 || !claim.covers(nodes) {
		return err
	}
	return claim.withKubeconfig(func(path string) error { return withOutput(c.engine.kind.Delete(c.name, path)) })
}

func (c *cluster) kubeconfig() (*clientcmdapi.Config, error) {
	text, err := c.engine.kind.KubeConfig(c.name, false)
	if err != nil {
		return nil, fmt.Errorf("reading its credentials: %w", withOutput(err))
	}
	return clientcmd.Load([]byte(text))
}

// connect returns once the API server is ready.
func (c *cluster) connect(ctx context.Context) (*environments.Cluster, error) {
	nodes, err := c.inspect(ctx)
	if err != nil {
		return nil, err
	}
	var stopped []string
	for _, n := range nodes {
		if !n.State.Running {
			stopped = append(stopped, strings.TrimPrefix(n.Name, "/"))
		}
	}
	if len(stopped) > 0 {
		return nil, fmt.Errorf("it is stopped: start it with \"%s start %s\", or remove it with %q", c.engine.program, strings.Join(stopped, " "), c.removeHint())
	}
	connected := &environments.Cluster{Description: c.String(), Local: true, LoadImage: c.loadImage}
	if connected.Kubeconfig, err = c.kubeconfig(); err != nil {
		return nil, err
	}
	config, err := connected.RESTConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = 5 * time.Second
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		last = client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		return last == nil, nil
	})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("its API server is not ready after a minute (%w): if that lasts, remove it with %q", last, c.removeHint())
	}
	return connected, nil
}

func (c *cluster) loadImage(ctx context.Context, archive string) error {
	nodes, err := c.engine.kind.ListInternalNodes(c.name)
	if err == nil && len(nodes) == 0 {
		err = errors.New("it has no nodes")
	}
	if err != nil {
		return fmt.Errorf("loading an image into %s: %w", c, withOutput(err))
	}
	for _, n := range nodes {
		file, err := os.Open(archive)
		if err != nil {
			return fmt.Errorf("loading an image into %s: %w", c, err)
		}
		// The import takes no context, but it ends with its input.
		stop := context.AfterFunc(ctx, func() { _ = file.Close() })
		err = nodeutils.LoadImageArchive(n, file)
		stop()
		_ = file.Close()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return fmt.Errorf("loading %s into node %s: %w", archive, n, withOutput(err))
		}
	}
	return nil
}
