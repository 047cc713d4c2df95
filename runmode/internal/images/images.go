// Package images makes the images that a run needs in a cluster, and delivers each once.
package images

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
)

// Built is an image with the name that pods know it by.
type Built struct {
	Name    imagename.Image
	content *image.Image
}

// Destination is a cluster as a place for images. It is safe for concurrent use.
type Destination struct {
	Cluster *cluster.Cluster
	// Connect reaches the cluster, unless that has been done.
	Connect func(context.Context) error
	// NoNodes says that the environment never runs a container.
	NoNodes bool
	// Registry, if set, is a prefix that replaces the cluster's way of taking images.
	Registry string

	mu        sync.Mutex
	archs     []string
	delivered map[imagename.Image]bool
}

// Accepts reports whether images can be delivered.
func (d *Destination) Accepts(ctx context.Context) (bool, error) {
	if d.NoNodes {
		return false, nil
	}
	if err := d.Connect(ctx); err != nil {
		return false, err
	}
	return d.Pushes() || d.Cluster.LoadImage != nil, nil
}

// Architectures returns those of the nodes. It fails for a cluster that takes no images.
func (d *Destination) Architectures(ctx context.Context) ([]string, error) {
	accepts, err := d.Accepts(ctx)
	if err != nil {
		return nil, err
	}
	if !accepts {
		return nil, fmt.Errorf("environment %q gets its images from a registry, and none is named: "+
			"pass --registry registry.example.com/team, or give the environment environments.WithRegistry", d.Cluster.Name)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.archs != nil {
		return d.archs, nil
	}
	archs, err := image.NodeArchitectures(ctx, d.Cluster.Clients.Typed)
	switch {
	case err != nil:
		return nil, fmt.Errorf("listing the nodes of %s, to learn their architecture: %w", d.Cluster.Description, err)
	case len(archs) == 0:
		return nil, fmt.Errorf("%s has no Linux nodes: add one", d.Cluster.Description)
	case len(archs) > 1 && !d.Pushes():
		return nil, fmt.Errorf("the nodes have several architectures (%s), and only one can be loaded into them: pass --registry", strings.Join(archs, ", "))
	}
	d.archs = archs
	return archs, nil
}

// Pushes reports whether images go through a registry. The cluster must be connected.
func (d *Destination) Pushes() bool { return d.prefix() != "" }

func (d *Destination) prefix() string {
	if d.Registry == "" && d.Cluster.Registry != nil {
		return d.Cluster.Registry.Prefix
	}
	return d.Registry
}

// Build assembles an image for the nodes, unless the spec names some of their architectures.
func (d *Destination) Build(ctx context.Context, repository string, spec image.Spec) (_ Built, err error) {
	if spec.Archs == nil {
		if spec.Archs, err = d.Architectures(ctx); err != nil {
			return Built{}, err
		}
	}
	spec.Uncompressed = !d.Pushes()
	content, err := image.Build(ctx, spec, d.access())
	if err != nil {
		return Built{}, err
	}
	return d.named(repository, content), nil
}

// Take exports an image of this machine's engine into dir.
func (d *Destination) Take(ctx context.Context, repository, ref, dir string) (Built, error) {
	archs, err := d.Architectures(ctx)
	if err != nil {
		return Built{}, err
	}
	content, err := image.FromEngine(ctx, ref, dir, archs, d.Pushes())
	if err != nil {
		return Built{}, err
	}
	return d.named(repository, content), nil
}

func (d *Destination) named(repository string, content *image.Image) Built {
	return Built{Name: content.NameIn(d.prefix(), repository), content: content}
}

func (d *Destination) access() image.Access {
	registry := d.Cluster.Registry
	if registry == nil {
		return image.Access{}
	}
	access := image.Access{Prefix: registry.Prefix}
	if registry.Credentials != nil {
		access.Login = func(ctx context.Context) (authn.Basic, error) {
			login, err := registry.Credentials(ctx)
			return authn.Basic{Username: login.Username, Password: login.Password}, err
		}
	}
	return access
}

// Deliver pushes or loads those that this run has not delivered yet.
func (d *Destination) Deliver(ctx context.Context, all []Built) error {
	for _, img := range all {
		d.mu.Lock()
		done := d.delivered[img.Name]
		d.mu.Unlock()
		if done {
			continue
		}
		if err := d.deliver(ctx, img); err != nil {
			return fmt.Errorf("delivering %s to %s: %w", img.Name, d.Cluster.Description, err)
		}
		d.mu.Lock()
		if d.delivered == nil {
			d.delivered = map[imagename.Image]bool{}
		}
		d.delivered[img.Name] = true
		d.mu.Unlock()
	}
	return nil
}

func (d *Destination) deliver(ctx context.Context, img Built) error {
	reporter := d.Cluster.Report.Reporter()
	if d.Pushes() {
		step := reporter.Step("Pushing %s:%s", img.Name.Repository, img.Name.Tag)
		return step.Done(d.access().Push(ctx, img.content, img.Name.Repository))
	}
	step := reporter.Step("Loading %s into the nodes", img.Name)
	return step.Done(img.content.Load(ctx, img.Name.Repository, d.Cluster.LoadImage))
}
