// Package containers adds containers to an AppHost. It is a package of its own
// so that only AppHosts that use it compile Testcontainers.
package containers

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	moby "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/docker"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/store"
)

// AddContainer declares a container. A run starts it with Docker, with its
// endpoints on loopback. In a chart it is a Deployment and a Service.
func AddContainer(app *apphost.App, name, image string) *apphost.Resource {
	return app.AddContainerResource(name, image, runner{})
}

const (
	appLabel = "dev.operatorhost.apphost"
	runLabel = "dev.operatorhost.run"
)

type runner struct{}

func connect(ctx context.Context) (*testcontainers.DockerProvider, error) {
	daemon, err := docker.Find(ctx)
	if err != nil {
		return nil, fmt.Errorf("a container needs Docker on this machine, so install or start it: %w", err)
	}
	return daemon, nil
}

func (runner) Check(ctx context.Context) error {
	daemon, err := connect(ctx)
	if err != nil {
		return err
	}
	return daemon.Close()
}

// RemoveLeftovers is for machines where Testcontainers' reaper is off.
func (runner) RemoveLeftovers(ctx context.Context, appID string) (removed []string, err error) {
	daemon, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	defer daemon.Close()
	found, err := daemon.Client().ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", appLabel+"="+appID)})
	if err != nil {
		return nil, err
	}
	live, err := store.LiveRuns(appID)
	if err != nil {
		return nil, err
	}
	for _, c := range found.Items {
		if !slices.Contains(live, c.Labels[runLabel]) {
			if _, err := daemon.Client().ContainerRemove(ctx, c.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true}); err != nil {
				return removed, err
			}
			removed = append(removed, "the container of "+c.Image)
		}
	}
	return removed, nil
}

func (r runner) Start(ctx context.Context, spec container.Spec) (_ process.Child, err error) {
	// Two containers that start together may race for a leftover.
	_, _ = r.RemoveLeftovers(ctx, spec.AppID)
	daemon, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &child{daemon: daemon, done: make(chan struct{})}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.release())
		}
	}()
	args, env, err := spec.Settings(func(port int) (string, int, error) { return c.bridge.reach(ctx, daemon, port) })
	if err != nil {
		return nil, err
	}
	request := testcontainers.ContainerRequest{
		Image: spec.Image, Cmd: args, Env: map[string]string{},
		Labels: map[string]string{appLabel: spec.AppID, runLabel: spec.RunDir},
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		request.Env[name] = value
	}
	if len(spec.Ports) == 0 {
		// Given no port, Testcontainers publishes all of the image's, on every interface.
		const discard = 9
		spec.Ports = map[int32]int{discard: 0}
	}
	bindings := network.PortMap{}
	for inside, outside := range spec.Ports {
		port := fmt.Sprintf("%d/tcp", inside)
		request.ExposedPorts = append(request.ExposedPorts, port)
		bindings[network.MustParsePort(port)] = []network.PortBinding{{HostIP: netip.AddrFrom4([4]byte{127, 0, 0, 1}), HostPort: strconv.Itoa(outside)}}
	}
	request.HostConfigModifier = func(config *moby.HostConfig) { config.PortBindings, config.Init = bindings, new(true) }
	created, err := daemon.CreateContainer(ctx, request)
	if err != nil {
		return nil, err
	}
	c.id = created.GetContainerID()
	return c, c.start(context.WithoutCancel(ctx), spec.Output)
}
