package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/pod"
	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
)

// podVersion is an operator's version that runs in its pod. It is loaded and installed as a local one is.
type podVersion struct {
	*operatorVersion
	operator *Operator
	// upload is nil until a program has run in the pod.
	upload *pod.Upload
}

func (v podVersion) Discard() {
	v.upload.Close()
	v.operatorVersion.Discard()
}

func (v podVersion) Start(ctx context.Context) (supervisor.Instance, error) {
	container, err := v.installer.Pod.Start(ctx, v.source)
	if err != nil {
		return nil, err
	}
	project, report, debugger := v.source.InPod, v.launcher.Report, v.launcher.debugger
	var webhookPorts []int32
	if v.installer.Webhooks.Served(v.source) {
		webhookPorts = v.source.Webhooks.Ports
	}
	request := protocol.Request{Debug: debugger != nil, Checks: container.Checks(project.Container(), webhookPorts)}
	p := &podProcess{
		container: container, activity: v.launcher.activity, leader: newLeader(v.launcher.cluster.Clients.Typed.CoordinationV1()),
		probed: len(request.Checks) > 0 || project.Container().ReadinessProbe != nil,
	}
	last := v.operator.lastInPod
	p.mayStandBy = (last == nil || last.leader.campaigned()) && p.leader.anyHeld(ctx, project.Namespace)
	if debugger != nil {
		if p.debugger, err = net.Listen("tcp", debugger.Address); err != nil {
			return nil, fmt.Errorf("the debugger cannot listen: %w: stop what uses the address, or name another with --debug=ADDRESS", err)
		}
	}
	seconds := ptr.Deref(project.Deployment.Spec.Template.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	p.activity.starting(v.source)
	p.child = child{output: report.Output(p.leader.observe, p.activity.Monitor.Printed), grace: time.Duration(seconds) * time.Second, report: report}
	if p.process, err = v.operator.sender.Start(ctx, container, v.source.Program.Path, v.upload, request, p.output); err != nil {
		p.closeDebugger()
		return nil, err
	}
	if p.debugger != nil {
		go container.Forward(p.debugger, protocol.DelvePort)
	}
	p.endMetrics = v.forwardMetrics(container)
	if last == nil || last.container.Pod() != container.Pod() {
		report.Infof("%s runs in the pod %s/%s", v.launcher.spec.Name, project.Namespace, container.Pod())
	}
	p.Child, p.started, v.operator.lastInPod = p.process, time.Now(), p
	return p, nil
}

// forwardMetrics lets the dashboard read the process's metrics until end is called.
func (v podVersion) forwardMetrics(container *pod.Container) (end func()) {
	collector, name := v.launcher.Telemetry, v.launcher.spec.Name
	scheme, port := launch.PodMetrics(v.source.InPod.Container())
	if collector == nil || port == "" {
		return func() {}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		v.launcher.Report.WarnOnce(fmt.Sprintf("the dashboard will not show its metrics: %v", err))
		return func() {}
	}
	go container.Forward(listener, port)
	address := listener.Addr().(*net.TCPAddr)
	collector.Update(name, func(o *telemetry.Operator) {
		o.MetricsURL, o.Forward = scheme+"://"+address.String()+"/metrics", address.Port
	})
	return func() {
		collector.Update(name, func(o *telemetry.Operator) { o.Forward = 0 })
		_ = listener.Close()
	}
}

func (v podVersion) Activate(ctx context.Context) error {
	if err := v.installer.Pod.Webhooks.Register(ctx, v.source); err != nil {
		return mayPass(err)
	}
	return supervisor.NeedsEdit(mayPass(v.installer.Seed(ctx, v.source)))
}

func (v podVersion) Deactivate(ctx context.Context) error {
	if err := v.installer.Pod.Webhooks.Unregister(ctx, v.source); err != nil {
		return fmt.Errorf("its process has stopped, but the cluster still calls its webhooks: %w: stop it again to remove them", err)
	}
	return nil
}

// podProcess is one start of an operator in its pod.
type podProcess struct {
	child
	process   *pod.Process
	activity  *Activity
	container *pod.Container
	probed    bool
	leader    *leader
	// mayStandBy says that somebody holds a Lease for which the process might ask.
	mayStandBy bool
	// debugger is where an IDE attaches, or nil.
	debugger   net.Listener
	endMetrics func()
}

func (p *podProcess) Describe(status *event.Resource) { status.Probed = p.probed }

func (p *podProcess) Ready(ctx context.Context) error {
	campaigned := p.leader.campaigned()
	switch err := p.check(ctx); {
	case err != nil:
		// Some operators pass their probe only once they lead.
		return cmp.Or(p.leader.check(ctx), err)
	case p.leader.undecided(), p.mayStandBy && !campaigned && time.Since(p.started) < electionDelay:
		return errors.New("it may have to wait for a leader Lease")
	case !p.probed:
		return p.lasted()
	}
	return nil
}

func (p *podProcess) ReadyTimeout() time.Duration {
	// A breakpoint may hold it for any length of time.
	if p.debugger != nil {
		return 0
	}
	return readyTimeout
}

func (p *podProcess) Health(ctx context.Context) error {
	if err := p.leader.check(ctx); err != nil {
		return err
	}
	err := p.check(ctx)
	if err != nil && p.debugger != nil {
		return fmt.Errorf("%w (a breakpoint may be holding it)", err)
	}
	return err
}

func (p *podProcess) check(ctx context.Context) error {
	if err := p.process.Check(); err != nil {
		return err
	}
	return p.container.PodReady(ctx)
}

// Failure is never nil, as an operator has no work that it could complete.
func (p *podProcess) Failure(wasReady bool) error {
	p.activity.exited(&p.child, wasReady)
	return p.exitError(wasReady)
}

func (p *podProcess) Stop() {
	p.endMetrics()
	p.child.Stop()
	p.closeDebugger()
	if err := p.leader.release(); err != nil {
		p.report.WarnOnce(fmt.Sprintf("its next process must wait until its leader Lease expires: %v", err))
	}
}

func (p *podProcess) closeDebugger() {
	if p.debugger != nil {
		_ = p.debugger.Close()
	}
}
