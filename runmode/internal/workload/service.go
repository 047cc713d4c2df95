package workload

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
)

const serviceGrace = 10 * time.Second

// Service is a Go app, an executable or a container.
type Service struct {
	Input
	Spec *model.Resource
	// Task says that something waits for it to complete, so running is not yet success.
	Task bool
	// Containers runs it if it is a container, under the identity that AppID and RunDir give.
	Containers    container.Runner
	AppID, RunDir string
}

// Saves implements supervisor.Workload.
func (s *Service) Saves() <-chan struct{} { return s.Watcher.Saves() }

// Load finds what would stop the service, and builds it if it is a Go app.
func (s *Service) Load(ctx context.Context) (supervisor.Version, error) {
	endpoints, err := endpointsOf(ctx, s.Spec, s.Values)
	if err != nil {
		return nil, err
	}
	if _, _, err := s.Values.WireService(ctx, s.Spec, nil); err != nil {
		return nil, err
	}
	v := &serviceVersion{service: s, endpoints: endpoints}
	switch s.Spec.Kind {
	case model.GoApp:
		v.program, err = source.GoApp{Spec: s.Spec, Dir: s.Dir, Watcher: s.Watcher, Report: s.Report}.Build(ctx)
	case model.Executable:
		_, err = exec.LookPath(s.Spec.Command)
	default:
		err = s.Containers.Check(ctx)
	}
	return v, err
}

func endpointsOf(ctx context.Context, spec *model.Resource, values *launch.Values) ([]event.Endpoint, error) {
	var endpoints []event.Endpoint
	for _, e := range spec.Endpoints {
		address, err := values.Address(ctx, spec.Name, e.Name)
		if err != nil {
			return nil, err
		}
		endpoints = append(endpoints, event.Endpoint{Name: e.Name, URL: address.Redacted()})
	}
	return endpoints, nil
}

type serviceVersion struct {
	local
	service   *Service
	endpoints []event.Endpoint
	// program is set for a Go app.
	program source.Program
}

func (v *serviceVersion) Fingerprint() string             { return v.program.Digest }
func (v *serviceVersion) Discard()                        { v.program.Discard() }
func (v *serviceVersion) Describe(status *event.Resource) { status.Endpoints = v.endpoints }

func (v *serviceVersion) Start(ctx context.Context) (_ supervisor.Instance, err error) {
	s := v.service
	p := &serviceProcess{
		child: child{output: s.Report.Output(), grace: serviceGrace, report: s.Report},
		check: healthCheck{spec: s.Spec, values: s.Values}, task: s.Task,
	}
	if s.Spec.Kind == model.Container {
		p.Child, err = s.startContainer(ctx, p.output)
	} else {
		p.Child, err = s.startProcess(ctx, cmp.Or(v.program.Path, s.Spec.Command), p.output)
	}
	if err != nil {
		return nil, fmt.Errorf("starting it: %w", err)
	}
	p.started = time.Now()
	return p, nil
}

func (s *Service) startContainer(ctx context.Context, output io.Writer) (process.Child, error) {
	ports := map[int32]int{}
	for _, e := range s.Spec.Endpoints {
		ports[e.Port] = s.Values.Port(s.Spec.Name, e.Name)
	}
	return s.Containers.Start(ctx, container.Spec{
		AppID: s.AppID, RunDir: s.RunDir, Name: s.Spec.Name, Image: s.Spec.Image, Ports: ports, Output: output,
		Settings: func(via launch.Reach) ([]string, []string, error) { return s.Values.WireService(ctx, s.Spec, via) },
	})
}

func (s *Service) startProcess(ctx context.Context, program string, output io.Writer) (process.Child, error) {
	args, env, err := s.Values.WireService(ctx, s.Spec, nil)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Spec.Dir, output, output
	cmd.Env = slices.Concat(withoutParameters(os.Environ()), s.Telemetry.Env(s.Spec.Name), []string{"PWD=" + cmd.Dir}, env)
	return process.Start(cmd)
}
