package k3s

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/internal/managed"
)

// node is the cluster's one container, which may not exist. Once it does, it is
// reached through Docker's client, since adopting it would start the reaper.
type node struct {
	name, image string
	docker      *testcontainers.DockerProvider
	report      *environments.Progress
}

func (n *node) RemoveHint() string { return "docker rm --force --volumes " + n.name }

func (n *node) inspect(ctx context.Context) (container.InspectResponse, error) {
	found, err := n.docker.Client().ContainerInspect(ctx, n.name, client.ContainerInspectOptions{})
	return found.Container, err
}

func (n *node) Inspect(ctx context.Context) ([]managed.Node, error) {
	found, err := n.inspect(ctx)
	if errdefs.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []managed.Node{{Name: n.name, Running: found.State.Running, Marks: []string{found.Config.Labels[claimLabel]}}}, nil
}

func (n *node) Remove(*managed.Claim) error {
	_, err := n.docker.Client().ContainerRemove(context.Background(), n.name, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

func (n *node) Connect(ctx context.Context) (*environments.Cluster, error) {
	found, err := n.inspect(ctx)
	if err != nil {
		return nil, err
	}
	if !found.State.Running {
		return nil, fmt.Errorf("it is stopped: start it with \"docker start %s\", or remove it with %q", n.name, n.RemoveHint())
	}
	config, err := n.kubeconfig(ctx, found)
	if err != nil {
		return nil, fmt.Errorf("container %s is not a working k3s server (%w): choose another name with k3s.WithName, or remove it with %q",
			n.name, err, n.RemoveHint())
	}
	return &environments.Cluster{Kubeconfig: config, LoadImage: n.loadImage}, nil
}

// kubeconfig looks the port up each time, as it changes when the container restarts.
func (n *node) kubeconfig(ctx context.Context, found container.InspectResponse) (*clientcmdapi.Config, error) {
	published := found.NetworkSettings.Ports[apiPort]
	if len(published) == 0 {
		return nil, fmt.Errorf("it does not publish port %s", apiPort)
	}
	text, err := n.readFile(ctx, "/etc/rancher/k3s/k3s.yaml")
	if err != nil {
		return nil, err
	}
	own, err := clientcmd.Load(text)
	if err != nil {
		return nil, err
	}
	current := own.Contexts[own.CurrentContext]
	if current == nil || own.Clusters[current.Cluster] == nil || own.AuthInfos[current.AuthInfo] == nil {
		return nil, errors.New("its kubeconfig is incomplete")
	}
	user, config := own.AuthInfos[current.AuthInfo], clientcmdapi.NewConfig()
	config.Clusters[n.name] = &clientcmdapi.Cluster{
		Server:                   "https://" + net.JoinHostPort(loopback.String(), published[0].HostPort),
		CertificateAuthorityData: own.Clusters[current.Cluster].CertificateAuthorityData,
	}
	config.AuthInfos[n.name] = &clientcmdapi.AuthInfo{ClientCertificateData: user.ClientCertificateData, ClientKeyData: user.ClientKeyData}
	config.Contexts[n.name] = &clientcmdapi.Context{Cluster: n.name, AuthInfo: n.name}
	config.CurrentContext = n.name
	return config, nil
}

func (n *node) readFile(ctx context.Context, path string) ([]byte, error) {
	copied, err := n.docker.Client().CopyFromContainer(ctx, n.name, client.CopyFromContainerOptions{SourcePath: path})
	if err != nil {
		return nil, err
	}
	defer copied.Content.Close()
	archive := tar.NewReader(copied.Content)
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(archive)
}
