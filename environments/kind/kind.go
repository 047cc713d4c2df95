// Package kind provides clusters whose nodes are containers, through kind's Go
// API. It needs Docker, Podman or nerdctl, and leaves the user's kubeconfig alone.
package kind

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/environments"
)

// Option configures a kind cluster.
type Option func(*provider)

// WithKeep leaves the cluster running when the run ends, for the next run to use.
func WithKeep() Option {
	return func(p *provider) { p.keep = true }
}

// WithName sets the name that kind knows the cluster by. The default is made
// from the AppHost's and the environment's. A cluster that already has the name
// is used as it is and never removed.
func WithName(name string) Option {
	return func(p *provider) {
		p.set("WithName", &p.name, name)
		if name != "" && (len(name) > maxName || len(validation.IsDNS1123Subdomain(name)) > 0) {
			p.mistakes = append(p.mistakes, fmt.Errorf("kind.WithName: %q is not valid: use at most %d lower-case letters, digits, dots and hyphens", name, maxName))
		}
	}
}

// WithNodeImage sets the node image of a new cluster, and so its Kubernetes
// version. APPHOST_KIND_IMAGE overrides it.
func WithNodeImage(image string) Option {
	return func(p *provider) { p.set("WithNodeImage", &p.image, image) }
}

// AddCluster declares a kind cluster. One that a run creates is removed when
// the run ends, unless it has WithKeep or has been deployed to.
func AddCluster(host environments.Host, name string, opts ...Option) *environments.Environment {
	p := &provider{}
	for _, opt := range opts {
		opt(p)
	}
	return host.AddEnvironment(name, p)
}

type provider struct {
	name, image string
	keep        bool
	mistakes    []error
}

func (p *provider) set(option string, field *string, value string) {
	switch {
	case strings.TrimSpace(value) == "":
		p.mistakes = append(p.mistakes, fmt.Errorf("kind.%s was given an empty string: give it a value, or leave the option out", option))
	case *field != "" && *field != value:
		p.mistakes = append(p.mistakes, fmt.Errorf("kind.%s was given both %q and %q: keep one", option, *field, value))
	default:
		*field = value
	}
}

// Validate reports options that are invalid or that conflict.
func (p *provider) Validate() error { return errors.Join(p.mistakes...) }

// maxName leaves room for "-control-plane" in a host name.
const maxName = 49

// clusterName is a stored format: changing it would strand kept clusters.
func (p *provider) clusterName(req environments.Request) string {
	if p.name != "" {
		return p.name
	}
	name := strings.TrimPrefix(req.AppID+"-"+req.Name, "-")
	if len(name) <= maxName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:maxName-9], sum[:4])
}
