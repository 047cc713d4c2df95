package kind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/internal/managed"
	"github.com/operatorhost/operatorhost/internal/process"
)

// cluster is the kind cluster of one name, which may not exist.
type cluster struct {
	name   string
	image  string
	engine *engine
	report *environments.Progress
}

func (c *cluster) String() string { return fmt.Sprintf("kind cluster %q", c.name) }

func (c *cluster) RemoveHint() string { return "kind delete cluster --name " + c.name }

func (c *cluster) Inspect(ctx context.Context) ([]managed.Node, error) {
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
	var containers []struct {
		Name   string
		State  struct{ Running bool }
		Mounts []struct{ Destination string }
	}
	if err := json.Unmarshal(out, &containers); err != nil {
		return nil, fmt.Errorf("reading what %s says of its nodes: %w", c.engine.program, err)
	}
	var nodes []managed.Node
	for _, container := range containers {
		node := managed.Node{Name: strings.TrimPrefix(container.Name, "/"), Running: container.State.Running}
		for _, mount := range container.Mounts {
			node.Marks = append(node.Marks, mount.Destination)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (c *cluster) Pull(ctx context.Context) error { return c.engine.pull(ctx, c.image, c.report) }

// Create marks the node with a mount, as kind has no way to label its container.
func (c *cluster) Create(ctx context.Context, claim *managed.Claim) error {
	mark := v1alpha4.Mount{HostPath: filepath.Join(claim.Dir(), "empty"), ContainerPath: claim.Mark(), Readonly: true}
	if err := os.MkdirAll(mark.HostPath, 0o700); err != nil {
		return err
	}
	config := &v1alpha4.Cluster{Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: c.image, ExtraMounts: []v1alpha4.Mount{mark}}}}
	done := make(chan error, 1)
	go func() {
		done <- withKubeconfig(claim, func(path string) error {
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
		_ = claim.RemoveNodes(c)
		select {
		case <-done:
			return context.Cause(ctx)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (c *cluster) Remove(claim *managed.Claim) error {
	return withKubeconfig(claim, func(path string) error { return withOutput(c.engine.kind.Delete(c.name, path)) })
}

// withKubeconfig lends kind a file to write, which it would otherwise do to the user's.
func withKubeconfig(claim *managed.Claim, use func(path string) error) error {
	dir, err := process.NewTempDir(claim.Dir(), "kubeconfig")
	if err != nil {
		return err
	}
	defer dir.Remove()
	return use(filepath.Join(dir.Path, "config"))
}

func (c *cluster) kubeconfig() (*clientcmdapi.Config, error) {
	text, err := c.engine.kind.KubeConfig(c.name, false)
	if err != nil {
		return nil, fmt.Errorf("reading its credentials: %w", withOutput(err))
	}
	return clientcmd.Load([]byte(text))
}

func (c *cluster) Connect(ctx context.Context) (*environments.Cluster, error) {
	nodes, err := c.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	var stopped []string
	for _, n := range nodes {
		if !n.Running {
			stopped = append(stopped, n.Name)
		}
	}
	if len(stopped) > 0 {
		return nil, fmt.Errorf("it is stopped: start it with \"%s start %s\", or remove it with %q", c.engine.program, strings.Join(stopped, " "), c.RemoveHint())
	}
	config, err := c.kubeconfig()
	return &environments.Cluster{Kubeconfig: config, LoadImage: c.loadImage}, err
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
