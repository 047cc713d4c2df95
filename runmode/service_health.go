package runmode

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

const (
	healthInterval = 2 * time.Second
	healthTimeout  = 5 * time.Second
	// externalTimeout is short, as an external service is not starting up.
	externalTimeout = 10 * time.Second
)

// healthy asks the health check or, of a program that has none, only that its first port be open.
func (s *service) healthy(ctx context.Context) error {
	external := s.spec.Kind == model.External
	if len(s.spec.Endpoints) == 0 || (external && s.spec.HealthPath == "") {
		return nil
	}
	address, err := s.run.values.Address(ctx, s.name, s.spec.Endpoints[0].Name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	if s.spec.HealthPath == "" {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address.Host)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	client := launch.ProbeClient
	if external {
		client = http.DefaultClient
	} else if address.Scheme != "https" {
		address.Scheme = "http"
	}
	target, err := address.Parse(s.spec.HealthPath)
	if err != nil {
		return err
	}
	return launch.Get(ctx, client, target.String(), nil)
}

// reachExternal fails the run only if something waits for the service.
func (s *service) reachExternal(ctx context.Context) (err error) {
	_ = wait.PollUntilContextTimeout(ctx, 10*pollInterval, externalTimeout, true, func(context.Context) (bool, error) {
		err = s.healthy(ctx)
		return err == nil || len(s.dependents()) == 0, nil
	})
	if err != nil && len(s.dependents()) > 0 {
		return fmt.Errorf("its health check fails: %w", err)
	}
	s.reportHealth(err)
	return nil
}

func (s *service) reportHealth(err error) {
	if err == nil {
		s.report(control.Ready, "")
		return
	}
	if s.snapshot().State != control.Unhealthy {
		s.run.app.Progress.Warnf("resource %q is unhealthy: %v", s.name, err)
	}
	s.report(control.Unhealthy, err.Error())
}
