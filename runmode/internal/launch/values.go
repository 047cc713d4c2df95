package launch

import (
	"context"
	"net/url"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Values is what placeholders stand for in one run. It is safe for concurrent use.
type Values struct {
	app     *model.App
	sources Sources
	ports   map[endpoint]int
	// images is nil except for an operator.
	images ImageNamer
}

// Sources are the values that only the run can find.
type Sources struct {
	// Parameter is console.Console's Value.
	Parameter func(ctx context.Context, p *model.Parameter, useDefault bool) (string, error)
	// Kubeconfig answers a placeholder for an environment's kubeconfig, or for its path.
	Kubeconfig func(ctx context.Context, ref wire.Ref) (string, error)
}

type endpoint struct{ resource, name string }

// Reach says at which address a container finds a port on this machine's loopback.
type Reach = func(port int) (host string, reachedPort int, err error)

// NewValues gives every endpoint a free port before anything starts, so two resources may refer to each other.
func NewValues(app *model.App, pool *port.Pool, sources Sources) (*Values, error) {
	v := &Values{app: app, sources: sources, ports: map[endpoint]int{}}
	for _, r := range app.Resources {
		for _, e := range r.Endpoints {
			claimed, err := pool.Claim()
			if err != nil {
				return nil, err
			}
			v.ports[endpoint{r.Name, e.Name}] = claimed
		}
	}
	return v, nil
}

// Port returns the loopback port of a resource's endpoint.
func (v *Values) Port(resource, name string) int { return v.ports[endpoint{resource, name}] }

// Address returns where this machine reaches an endpoint, also an external service's.
func (v *Values) Address(ctx context.Context, resource, name string) (*url.URL, error) {
	return resolver{Values: v}.address(ctx, v.app.Resource(resource), name)
}

// Resolver is for objects and files: seeds, prerequisites, ConfigMaps and Secrets.
func (v *Values) Resolver(ctx context.Context) wire.Resolver { return resolver{Values: v}.bind(ctx) }
