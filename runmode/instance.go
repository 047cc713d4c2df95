package runmode

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
	"github.com/operatorhost/operatorhost/runmode/internal/dashboard"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/logs"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

const (
	pollInterval = 20 * time.Millisecond
	readyTimeout = 2 * time.Minute
	// settleTime is how long a process with no probe must live to count as ready.
	settleTime = 500 * time.Millisecond
)

// errEdited ends the wait for a process that a newer edit is about to replace.
var errEdited = errors.New("its source has changed again")

// instance is one process or container.
type instance struct {
	process.Child
	plan *launch.Plan
	// webhookPorts are local ports that must speak TLS before it is ready.
	webhookPorts []int
	output       *logs.Writer
	started      time.Time
	grace        time.Duration
}

func (o *operator) derive(ctx context.Context, v *version) (plan *launch.Plan, err error) {
	if o.certificate.Cert == nil {
		if o.certificate, err = certs.New(); err != nil {
			return nil, err
		}
	}
	return launch.Derive(ctx, launch.Input{
		Project: v.project, Help: v.help, Args: v.args, Env: v.env, Metrics: o.run.dashboard != nil, Files: v.files, Texts: v.texts,
		References: v.references,
		Root:       o.path("root"), Kubeconfig: o.path("kubeconfig"), Ports: &o.ports,
		Webhooks: o.servesWebhooks(v), WebhookPorts: v.webhooks.Ports, Certificate: o.certificate,
		Cluster: func(ctx context.Context, kind, name string) (map[string][]byte, error) {
			found, err := o.cluster.owner.Client(configRef(kind, v.project.Namespace, name)).Get(ctx, name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			return launch.Data(&manifest.Object{Unstructured: *found, Source: o.cluster.Description})
		},
	})
}

func (o *operator) launch(ctx context.Context) error {
	plan, err := o.derive(ctx, o.current)
	if err != nil {
		return err
	}
	o.warn(plan.Warnings...)
	var webhookPorts []int
	if o.servesWebhooks(o.current) {
		for _, port := range o.current.webhooks.Ports {
			webhookPorts = append(webhookPorts, plan.LocalPort(port))
		}
	}
	ports := slices.Clone(webhookPorts)
	if plan.Probe != nil {
		ports = append(ports, plan.Probe.Port)
	}
	// Otherwise whatever holds the port would answer for the operator.
	if i := slices.IndexFunc(ports, launch.InUse); i >= 0 {
		return fmt.Errorf("it listens on port %d, which is in use: stop what holds it, or give the operator a flag or variable for that port", ports[i])
	}
	env, err := launch.BaseEnv(o.path("home"), o.path("kubeconfig"))
	if err != nil {
		return err
	}
	cmd := exec.Command(o.current.program, plan.Args...)
	cmd.Dir = model.Abs(o.Source.Dir, o.Run.WorkingDir)
	cmd.Env = append(append(o.run.inherited(env, o.Name), "PWD="+cmd.Dir), plan.Env...)
	output := o.output(func(line string) {
		if hint := hint(line); hint != "" {
			o.warn(hint)
		}
	})
	cmd.Stdout, cmd.Stderr = output, output
	p, err := o.spawn(cmd)
	if err != nil {
		return fmt.Errorf("starting it: %w", err)
	}
	seconds := ptr.Deref(o.current.project.Deployment.Spec.Template.Spec.TerminationGracePeriodSeconds, 30)
	o.process = &instance{Child: p, plan: plan, webhookPorts: webhookPorts, output: output, started: time.Now(), grace: time.Duration(seconds) * time.Second}
	o.show(func(view *dashboard.Operator) { view.MetricsURL = plan.MetricsURL })
	if len(webhookPorts) > 0 {
		o.hooks.SendTo(o.current.webhooks, plan.LocalPort)
	}
	return nil
}

func (o *operator) awaitReady(ctx context.Context) error {
	p := o.process
	tick := time.NewTicker(pollInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.Done():
			return fmt.Errorf("it stopped before it was ready: %w", p.exitError())
		case <-o.sources.changes():
			if !o.sources.unchanged() {
				o.sources.miss()
				return errEdited
			}
		case <-tick.C:
		}
		err := p.ready(ctx)
		if err == nil {
			return nil
		}
		// A breakpoint may hold it for any length of time.
		if time.Since(p.started) > readyTimeout && o.debugAddress == "" {
			return fmt.Errorf("it was not ready after %s: %w", readyTimeout, err)
		}
	}
}

func (p *instance) ready(ctx context.Context) error {
	for _, port := range p.webhookPorts {
		if err := webhooks.Answers(ctx, port); err != nil {
			return err
		}
	}
	if p.plan.Probe != nil {
		return p.plan.Probe.Check(ctx)
	}
	if len(p.webhookPorts) == 0 && time.Since(p.started) < settleTime {
		return errors.New("it has only just started")
	}
	return nil
}

func (p *instance) exited() bool {
	select {
	case <-p.Done():
		return true
	default:
		return false
	}
}

// exitError describes the end of a process that nobody stopped.
func (p *instance) exitError() error {
	status := "exit status 0"
	if err := p.Wait(); err != nil {
		status = err.Error()
	}
	if tail := p.output.Tail(); len(tail) > 0 {
		return fmt.Errorf("%s; its last lines:\n    %s", status, strings.Join(tail, "\n    "))
	}
	return errors.New(status)
}

// end is SIGTERM, the grace period, then the whole group.
func (p *instance) end(progress *progress.Reporter, name string) {
	if killed := p.Stop(p.grace); killed && p.grace > 0 {
		progress.Warnf("%q did not stop within its grace period of %s, and was killed", name, p.grace)
	}
	p.output.Tail()
}

func (o *operator) stop() {
	if o.process != nil {
		o.process.end(o.progress, o.Name)
		o.process = nil
	}
}
