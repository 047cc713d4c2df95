package runmode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/wire"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

const serviceGrace = 10 * time.Second

// service is a Go app, an executable, a container or an external service during a run.
type service struct {
	*node
	spec *model.Resource

	program string
	builds  int
	process *instance // nil while none runs
	sources sources
	backoff backoff
}

func newService(r *run, spec *model.Resource) *service {
	s := &service{node: newNode(r, spec.Name, string(spec.Kind), spec.Wiring, spec.ExplicitStart), spec: spec, program: spec.Command}
	s.status.Controllable = spec.Kind != model.External
	return s
}

func (s *service) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("resource %q: %w", s.name, err)
}

func (s *service) report(state control.State, message string) {
	s.update(func(status *control.Resource) {
		if status.State, status.Message, status.PID = state, message, 0; s.process != nil {
			status.PID = s.process.PID()
		}
	})
}

// prepare finds what would stop the service, and starts nothing.
func (s *service) prepare(ctx context.Context) error {
	var endpoints []control.Endpoint
	for _, e := range s.spec.Endpoints {
		address, err := s.run.values.Address(ctx, s.name, e.Name)
		if err != nil {
			return s.named(err)
		}
		endpoints = append(endpoints, control.Endpoint{Name: e.Name, URL: s.run.app.Progress.Redact(address.Redacted())})
	}
	s.update(func(status *control.Resource) { status.Endpoints = endpoints })
	_, _, err := s.run.values.WireService(ctx, s.spec, nil)
	switch {
	case err != nil:
	case s.spec.Kind == model.GoApp:
		err = s.build(ctx)
	case s.spec.Kind == model.Executable:
		_, err = exec.LookPath(s.program)
	case s.spec.Kind == model.Container:
		err = s.run.app.Containers.Check(ctx)
	}
	return s.named(err)
}

func (s *service) buildSpec() gobuild.Spec {
	return gobuild.Spec{Dir: s.spec.Dir, Output: filepath.Join(s.spec.CacheDir, "bin", programName(s.name)), Scratch: s.spec.CacheDir}
}

func (s *service) build(ctx context.Context) error {
	if gobuild.ProgramIn(s.spec.Dir) == gobuild.NoProgram {
		return fmt.Errorf("%s is not a main package", s.spec.Dir)
	}
	s.sources.read = time.Now()
	spec := s.buildSpec()
	if err := s.run.app.Progress.Step("Building %s", s.name).Done(gobuild.Build(ctx, spec)); err != nil {
		return err
	}
	s.builds++
	program := filepath.Join(s.run.dir.Path, "resources", s.name, strconv.Itoa(s.builds), programName(s.name))
	if err := linkOrCopy(spec.Output, program); err != nil {
		return err
	}
	if s.program != "" {
		_ = os.RemoveAll(filepath.Dir(s.program))
	}
	s.program = program
	return nil
}

func (s *service) launch(ctx context.Context) (err error) {
	p := &instance{output: s.output(nil), started: time.Now(), grace: serviceGrace}
	if s.spec.Kind == model.Container {
		ports := map[int32]int{}
		for _, e := range s.spec.Endpoints {
			ports[e.Port] = s.run.values.Port(s.name, e.Name)
		}
		p.Child, err = s.run.app.Containers.Start(ctx, container.Spec{
			AppID: s.run.app.ID, RunDir: s.run.dir.Path, Name: s.name, Image: s.spec.Image, Ports: ports, Output: p.output,
			Settings: func(via launch.Reach) ([]string, []string, error) { return s.run.values.WireService(ctx, s.spec, via) },
		})
		p.started = time.Now()
	} else {
		args, env, settingsErr := s.run.values.WireService(ctx, s.spec, nil)
		if settingsErr != nil {
			return settingsErr
		}
		cmd := exec.Command(s.program, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = s.spec.Dir, p.output, p.output
		cmd.Env = slices.Concat(s.run.inherited(os.Environ(), s.name), []string{"PWD=" + cmd.Dir}, env)
		p.Child, err = process.Start(cmd)
	}
	if err != nil {
		return fmt.Errorf("starting it: %w", err)
	}
	s.process = p
	return nil
}

func (s *service) firstStart(ctx context.Context) error {
	if s.spec.Kind == model.External {
		return s.named(s.reachExternal(ctx))
	}
	step := s.run.app.Progress.Step("Starting %s", s.name)
	err := s.launch(ctx)
	if err == nil {
		err = s.awaitReady(ctx)
	}
	return s.named(step.Done(err))
}

func (s *service) awaitReady(ctx context.Context) error {
	p, task := s.process, wire.IsTask(s.run.app.App, s.name)
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.Done():
			if p.Wait() != nil || (len(s.spec.Endpoints) > 0 && !task) {
				return fmt.Errorf("it stopped before it was ready: %w", p.exitError())
			}
			s.stop()
			s.report(control.Completed, "")
			return nil
		case <-tick:
		}
		if task {
			continue
		}
		err := s.healthy(ctx)
		if len(s.spec.Endpoints) == 0 && time.Since(p.started) < settleTime {
			err = errors.New("it has only just started")
		}
		if err == nil {
			s.report(control.Ready, "")
			return nil
		}
		if time.Since(p.started) > readyTimeout {
			return fmt.Errorf("it was not ready after %s: %w", readyTimeout, err)
		}
	}
}

func (s *service) stop() {
	if s.process != nil {
		s.process.end(s.run.app.Progress, s.name)
		s.process = nil
	}
}

func (s *service) close() { s.stop() }
