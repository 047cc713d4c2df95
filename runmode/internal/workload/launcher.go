package workload

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/delve"
	"github.com/operatorhost/operatorhost/runmode/internal/install"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/network"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
)

// Debugger is where an operator runs under Delve.
type Debugger struct {
	Address string
	// Program is the path of dlv. It is set before the first start.
	Program string
}

// launcher starts an operator's processes, and keeps what must stay the same from one to the next.
type launcher struct {
	Input
	spec     *model.Operator
	cluster  *cluster.Cluster
	debugger *Debugger
	webhooks *install.Webhooks
	access   *install.Access
	activity *Activity

	ports       *launch.Ports
	certificate certs.Pair
	view        viewCheck
	last        *operatorProcess
	// gateway is nil for a program with no hook.
	gateway *network.Gateway
	// summary is the last that was printed.
	summary string
	// abrupt has its processes stopped with no grace period.
	abrupt atomic.Bool
}

func (l *launcher) start(ctx context.Context, v *source.Version) (supervisor.Instance, error) {
	plan, err := l.derive(ctx, v)
	if err != nil {
		return nil, err
	}
	l.Report.WarnOnce(plan.Warnings...)
	if summary := plan.Summary(); summary != l.summary && summary != "" {
		l.summary = summary
		l.Report.Infof("Changed for %s as a local process: %s. \"apphost explain\" says why.", l.spec.Name, summary)
	}
	p := &operatorProcess{plan: plan, probe: plan.Probe, debugged: l.debugger != nil, leader: newLeader(l.cluster.Clients.Typed.CoordinationV1())}
	p.abrupt = &l.abrupt
	// A process that has run without an election shows that this operator holds none.
	p.mayStandBy = (l.last == nil || l.last.leader.campaigned()) && p.leader.anyHeld(ctx, v.Project.Namespace)
	if l.webhooks.Served(v) {
		for _, container := range v.Webhooks.Ports {
			p.webhookPorts = append(p.webhookPorts, plan.LocalPort(container))
		}
	}
	// Otherwise whatever holds the port would answer for the operator.
	if i := slices.IndexFunc(p.ports(), port.InUse); i >= 0 {
		return nil, fmt.Errorf("it listens on port %d, which is in use: "+
			"stop what holds it, or give the operator a flag or variable for that port", p.ports()[i])
	}
	if err := l.webhooks.SendTo(ctx, v, plan.LocalPort); err != nil {
		return nil, err
	}
	cmd, err := l.command(plan)
	if err == nil && l.gateway == nil {
		l.gateway, err = l.startGateway(v)
	}
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, l.gateway.Env(ctx)...)
	seconds := ptr.Deref(v.Project.Deployment.Spec.Template.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	hint := func(line string) { l.hint(plan, line) }
	output := l.Report.Output(hint, p.leader.observe, p.noteClue, l.activity.Monitor.Printed)
	p.activity, p.child = l.activity, child{output: output, grace: time.Duration(seconds) * time.Second, report: l.Report}
	cmd.Stdout, cmd.Stderr = p.output, p.output
	l.activity.starting(v)
	if l.Faults != nil {
		l.Faults.NewProcess()
	}
	if p.Child, err = l.spawn(cmd, enterView(plan)); err != nil {
		return nil, fmt.Errorf("starting it: %w", err)
	}
	p.started, l.last = time.Now(), p
	for secret, dir := range plan.OwnCertificates {
		go mountSecret(p.Done(), l.cluster.Clients.Typed.CoreV1().Secrets(v.Project.Namespace), secret, dir)
	}
	l.Telemetry.Update(l.spec.Name, func(o *telemetry.Operator) { o.MetricsURL = plan.MetricsURL })
	return p, nil
}

func (l *launcher) derive(ctx context.Context, v *source.Version) (plan *launch.Plan, err error) {
	if l.certificate.Cert == nil {
		if l.certificate, err = certs.New(); err != nil {
			return nil, err
		}
	}
	in := v.LaunchInput(l.spec)
	in.Root, in.Kubeconfig, in.Ports, in.Metrics = filepath.Join(l.Dir, "root"), l.access.Kubeconfig, l.ports, l.Telemetry != nil
	in.Webhooks, in.Certificate = l.webhooks.Served(v), l.certificate
	in.Cluster = func(ctx context.Context, kind, name string) (map[string][]byte, error) {
		wanted := &manifest.Object{Source: l.cluster.Description}
		wanted.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
		wanted.SetNamespace(v.Project.Namespace)
		wanted.SetName(name)
		found, err := l.cluster.Clients.Get(ctx, wanted)
		if found == nil {
			return nil, err
		}
		return launch.Data(&manifest.Object{Unstructured: *found, Source: wanted.Source})
	}
	if !l.spec.Run.NoPodFiles {
		proxy, err := l.access.Proxy(ctx)
		if err != nil {
			return nil, fmt.Errorf("opening a local address for its in-cluster configuration: %w", err)
		}
		in.PodFiles = &launch.PodFiles{Address: proxy.Address, Token: proxy.Secret, CA: proxy.CA, Check: l.view.check}
	}
	return launch.Derive(ctx, in)
}

func (l *launcher) command(plan *launch.Plan) (*exec.Cmd, error) {
	env, err := launch.BaseEnv(filepath.Join(l.Dir, "home"), l.access.Kubeconfig)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(plan.Program, plan.Args...)
	cmd.Dir = plan.Dir
	cmd.Env = slices.Concat(withoutParameters(env), l.Telemetry.Env(l.spec.Name), []string{"PWD=" + cmd.Dir}, plan.Env)
	return cmd, nil
}

func (l *launcher) spawn(cmd *exec.Cmd, prepare func(*exec.Cmd)) (process.Child, error) {
	if l.debugger != nil {
		return delve.Start(cmd, l.debugger.Program, l.debugger.Address, prepare)
	}
	prepare(cmd)
	return process.Start(cmd)
}

func (l *launcher) hint(plan *launch.Plan, line string) {
	if advice := podFilesHint(plan, line); advice != "" {
		l.Report.WarnOnce(advice)
	}
	if l.gateway == nil && dialsCluster(line) {
		l.Report.WarnOnce("it seems to dial a pod or a Service, which it cannot reach without the cluster's network: use that, or --in-pod")
	}
}
