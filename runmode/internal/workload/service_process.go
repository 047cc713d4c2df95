package workload

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// serviceProcess is one start of a service.
type serviceProcess struct {
	child
	check healthCheck
	task  bool
}

func (p *serviceProcess) serves() bool { return len(p.check.spec.Endpoints) > 0 }

func (p *serviceProcess) Describe(status *event.Resource) {
	status.PID, status.Probed = p.PID(), p.check.declared()
}

func (p *serviceProcess) Ready(ctx context.Context) error {
	switch {
	case p.task:
		return errors.New("it has not completed yet")
	case p.serves():
		return p.check.ask(ctx)
	}
	return p.lasted()
}

func (p *serviceProcess) ReadyTimeout() time.Duration {
	if p.task {
		return 0
	}
	return readyTimeout
}

// Health does not try a bare port, since a database would log each such connection as an error.
func (p *serviceProcess) Health(ctx context.Context) error {
	if err := p.notSuspended(); err != nil || !p.check.declared() {
		return err
	}
	return p.check.ask(ctx)
}

// Failure takes an exit with 0 for completion, unless the service was to listen and never did.
func (p *serviceProcess) Failure(wasReady bool) error {
	if p.Wait() == nil && (wasReady || p.task || !p.serves()) {
		return nil
	}
	return p.exitError(wasReady)
}

const healthTimeout = 5 * time.Second

// healthCheck asks a resource's first endpoint how it is.
type healthCheck struct {
	spec   *model.Resource
	values *launch.Values
}

func (h healthCheck) declared() bool { return h.spec.HealthPath != "" && len(h.spec.Endpoints) > 0 }

// ask requires only an open port of a resource that has declared no check.
func (h healthCheck) ask(ctx context.Context) error {
	address, err := h.values.Address(ctx, h.spec.Name, h.spec.Endpoints[0].Name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	if !h.declared() {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address.Host)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	client := launch.ProbeClient
	if h.spec.Kind == model.External {
		client = http.DefaultClient
	} else if address.Scheme != "https" {
		address.Scheme = "http"
	}
	target, err := address.Parse(h.spec.HealthPath)
	if err != nil {
		return err
	}
	return launch.Get(ctx, client, target.String(), nil)
}
