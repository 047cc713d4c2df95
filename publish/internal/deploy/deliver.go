package deploy

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// delivery is how images get to a cluster.
type delivery struct {
	// registry is a prefix, and empty where images are not pushed.
	registry string
	access   image.Access
	// intoNodes says that the cluster is there, and takes images into its nodes.
	intoNodes bool
	// nodeArchs is set if an image depends on the nodes' architectures.
	nodeArchs []string
}

// chooseDelivery refuses a cluster that no build could be deployed to. With r nil,
// the cluster is yet to be made, and most likely has this machine's architecture.
func chooseDelivery(ctx context.Context, p *plan, r *helmrelease.Release) (to delivery, err error) {
	to.registry = p.settings.Registry
	if r == nil {
		to.nodeArchs = []string{runtime.GOARCH}
		return to, nil
	}
	to.access = accessTo(r.Cluster.Registry)
	if r.Cluster.Registry != nil && to.registry == "" {
		to.registry = r.Cluster.Registry.Prefix
		if err := imagename.CheckPrefix(to.registry); err != nil {
			return to, fmt.Errorf("environment %q: %w", p.target.Name, err)
		}
	}
	to.intoNodes = to.registry == ""
	for _, img := range p.images {
		switch {
		case img.prebuilt != nil:
		case to.intoNodes && r.Cluster.LoadImage == nil:
			return to, fmt.Errorf("environment %q: %s gets its images from a registry, and none is named: "+
				"pass --registry registry.example.com/team, or give the environment environments.WithRegistry, "+
				"or deploy a prebuilt image with --image",
				p.target.Name, r.Cluster.Description)
		case to.nodeArchs == nil && (to.intoNodes || len(img.archs) == 0):
			if to.nodeArchs, err = nodeArchitectures(ctx, r); err != nil {
				return to, err
			}
		}
	}
	return to, nil
}

// accessTo adds the login of an environment's own registry, which may be nil, to the user's credentials.
func accessTo(registry *environments.Registry) image.Access {
	if registry == nil || registry.Credentials == nil {
		return image.Access{}
	}
	return image.Access{Prefix: registry.Prefix, Login: func(ctx context.Context) (authn.Basic, error) {
		login, err := registry.Credentials(ctx)
		return authn.Basic{Username: login.Username, Password: login.Password}, err
	}}
}

func nodeArchitectures(ctx context.Context, r *helmrelease.Release) ([]string, error) {
	found, err := image.NodeArchitectures(ctx, r.Kube.Typed)
	if err != nil {
		return nil, fmt.Errorf("listing the nodes of %s, to learn their architecture: %w\n"+
			"To do without, name it with publish.WithPlatforms",
			r.Cluster.Description, err)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no Linux nodes: add one, or if they come on demand, "+
			"name their architecture with publish.WithPlatforms",
			r.Cluster.Description)
	}
	return found, nil
}

// architectures returns those to build for, given those that the AppHost names.
func (to delivery) architectures(named []string) ([]string, error) {
	switch {
	case to.registry != "" && len(named) > 0:
		return named, nil
	case to.registry == "" && len(to.nodeArchs) > 1:
		return nil, fmt.Errorf("the nodes have several architectures (%s), and only one can be loaded into them: pass --registry",
			strings.Join(to.nodeArchs, ", "))
	case len(named) > 0 && !slices.Contains(named, to.nodeArchs[0]):
		return nil, fmt.Errorf("the nodes are linux/%s, which publish.WithPlatforms leaves out: add it there", to.nodeArchs[0])
	}
	return to.nodeArchs, nil
}

func deliver(ctx context.Context, reporter *progress.Reporter, cluster *environments.Cluster, built builtImages) error {
	for _, img := range built.images {
		switch {
		case img.prebuilt != nil:
		case built.delivery.intoNodes:
			step := reporter.Step("Loading %s into the nodes", img.name)
			if err := step.Done(img.content.Load(ctx, img.name.Repository, cluster.LoadImage)); err != nil {
				return fmt.Errorf("loading the image of %s into %s: %w", img, cluster.Description, err)
			}
		default:
			step := reporter.Step("Pushing %s:%s", img.name.Repository, img.name.Tag)
			if err := step.Done(built.delivery.access.Push(ctx, img.content, img.name.Repository)); err != nil {
				return fmt.Errorf("pushing the image of %s: %w", img, err)
			}
		}
	}
	return nil
}
