package workload

import (
	"context"
	"fmt"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
)

// externalTimeout is short, as an external service is not starting up.
const externalTimeout = 10 * time.Second

// External is a service that somebody else runs.
type External struct {
	Spec    *model.Resource
	Values  *launch.Values
	Secrets *event.Secrets
	// Required says that something waits for it, so that a failing health check fails the run.
	Required bool
}

// Saves implements supervisor.Workload.
func (*External) Saves() <-chan struct{} { return nil }

// Load finds the service's address.
func (e *External) Load(ctx context.Context) (supervisor.Version, error) {
	endpoints, err := endpointsOf(ctx, e.Spec, e.Values)
	// Only a parameter can bring a secret into the address.
	if wire.HasPlaceholder(e.Spec.URL) {
		for i := range endpoints {
			endpoints[i].URL = e.Secrets.Mask(endpoints[i].URL)
		}
	}
	return &externalVersion{check: healthCheck{spec: e.Spec, values: e.Values}, required: e.Required, endpoints: endpoints}, err
}

type externalVersion struct {
	local
	check     healthCheck
	required  bool
	endpoints []event.Endpoint
}

func (*externalVersion) Fingerprint() string               { return "" }
func (*externalVersion) Discard()                          {}
func (v *externalVersion) Describe(status *event.Resource) { status.Endpoints = v.endpoints }

func (v *externalVersion) Start(ctx context.Context) (supervisor.Instance, error) {
	if !v.check.declared() {
		return elsewhere{}, nil
	}
	if !v.required {
		return elsewhere{check: v.check.ask}, nil
	}
	err := kube.Until(ctx, externalTimeout, func(ctx context.Context) error {
		if err := v.check.ask(ctx); err != nil {
			return kube.NotYet("%w", err)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("its health check fails: %w", err)
	}
	return elsewhere{check: v.check.ask}, nil
}
