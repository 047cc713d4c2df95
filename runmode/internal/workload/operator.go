package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/edits"
	"github.com/operatorhost/operatorhost/runmode/internal/images"
	"github.com/operatorhost/operatorhost/runmode/internal/install"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/pod"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/objects"
	"github.com/operatorhost/operatorhost/runmode/internal/verify/fault"
)

// Input is what every workload with a process is given.
type Input struct {
	// Dir is the workload's own part of the run's private folder.
	Dir    string
	Values *launch.Values
	Pool   *port.Pool
	// Watcher and Telemetry may be nil.
	Watcher   *source.Watcher
	Telemetry *telemetry.Collector
	Report    *progress.Resource
	// Images is set for an operator.
	Images *images.Destination
	// Faults is set for an operator that is being verified. Its seeds are then not created.
	Faults *fault.Injector
}

// Operator is an operator, as a local process or in its pod.
type Operator struct {
	Activity *Activity

	source    *source.Operator
	installer *install.Operator
	launcher  *launcher
	// lastInPod is the last process of an operator that runs in its pod.
	lastInPod *podProcess
	sender    pod.Sender
	// newest is the last version that was loaded.
	newest atomic.Pointer[source.Version]
}

// NewOperator takes a namespace that replaces the manifests' own, or "", and a debugger or nil.
func NewOperator(spec *model.Operator, c *cluster.Cluster, namespace string, debugger *Debugger, in Input) *Operator {
	installer := install.New(spec.Name, spec.Run, filepath.Join(in.Dir, "kubeconfig"), c, in.Report)
	seen := newActivity(spec, in.Report)
	installer.Access.Observers, installer.Access.Denied = seen.observers(in.Faults), seen.Monitor.Refused
	return &Operator{
		Activity: seen,
		source: &source.Operator{
			Spec: spec, Namespace: namespace, Dir: filepath.Join(in.Dir, "bin"), Debug: debugger != nil,
			Values: in.Values, Watcher: in.Watcher, Report: in.Report, Images: in.Images,
		},
		installer: installer,
		launcher: &launcher{
			Input: in, spec: spec, cluster: c, debugger: debugger, webhooks: installer.Webhooks, access: installer.Access, activity: seen,
			ports: launch.NewPorts(in.Pool),
		},
	}
}

// Saves implements supervisor.Workload.
func (o *Operator) Saves() <-chan struct{} { return o.source.Watcher.Saves() }

// Load implements supervisor.Workload.
func (o *Operator) Load(ctx context.Context) (supervisor.Version, error) {
	upload := o.sender.Open(ctx)
	v, err := o.source.Load(ctx)
	if err != nil {
		upload.Close()
		return nil, err
	}
	last := o.newest.Swap(v)
	version := &operatorVersion{source: v, installer: o.installer, launcher: o.launcher}
	if !o.InPod() {
		return version, nil
	}
	// An edit that needs no restart needs no program.
	if last != nil && last.Fingerprint == v.Fingerprint {
		upload.Close()
	} else {
		upload.Send(v.Program.Path)
	}
	return podVersion{operatorVersion: version, operator: o, upload: upload}, nil
}

// InPod reports whether the operator runs in its pod.
func (o *Operator) InPod() bool { return o.source.Spec.Run.InPod }

// Namespace is where the operator runs. It is known after the first load.
func (o *Operator) Namespace() string { return o.newest.Load().Project.Namespace }

// Version is the last that was loaded.
func (o *Operator) Version() *source.Version { return o.newest.Load() }

// Spec is the operator's declaration.
func (o *Operator) Spec() *model.Operator { return o.source.Spec }

// MoveTo has the next load read another checkout of the project. No load or start may be under way.
func (o *Operator) MoveTo(checkout model.Source) { o.source.MoveTo(checkout) }

// StopAbruptly says whether its processes are killed from now on, where they would be asked to exit.
func (o *Operator) StopAbruptly(abrupt bool) { o.launcher.abrupt.Store(abrupt) }

// Check finds, after the first load, what would stop the operator. It changes nothing.
func (o *Operator) Check(ctx context.Context, hasPrerequisites bool) error {
	return o.installer.Check(ctx, o.newest.Load(), hasPrerequisites)
}

// Finalize is teardown's first step, while the process still runs and nothing supervises it.
func (o *Operator) Finalize(ctx context.Context) {
	o.installer.Webhooks.EndHandOver()
	var last process.Child
	switch {
	case o.lastInPod != nil:
		last = o.lastInPod.Child
	case o.launcher.last != nil:
		last = o.launcher.last.Child
	default:
		return
	}
	select {
	case <-last.Done():
		return
	default:
	}
	// There is no use in waiting for finalizers once the process has gone.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-last.Done():
			cancel(errors.New("the operator has exited"))
		case <-ctx.Done():
		}
	}()
	o.installer.RunFinalizers(ctx, o.newest.Load())
}

// Close is teardown's last step, after the process has stopped.
func (o *Operator) Close() {
	o.launcher.gateway.Close()
	o.installer.Close()
	o.Activity.Monitor.Flush()
}

type operatorVersion struct {
	source    *source.Version
	installer *install.Operator
	launcher  *launcher
}

func (v *operatorVersion) Fingerprint() string { return v.source.Fingerprint }
func (v *operatorVersion) Discard()            { v.source.Program.Discard() }

func (v *operatorVersion) Describe(status *event.Resource) {
	status.Namespace = v.source.Project.Namespace
}

func (v *operatorVersion) Install(ctx context.Context) error {
	if err := v.launcher.Images.Deliver(ctx, v.source.Images); err != nil {
		return mayPass(err)
	}
	if err := v.installer.Install(ctx, v.source); err != nil {
		return mayPass(err)
	}
	spec, c := v.launcher.spec, v.launcher.cluster
	v.launcher.activity.install(ctx, c.Clients, v.source)
	reader, err := objects.Connect(c.Clients.Config)
	if err != nil {
		return err
	}
	v.launcher.Telemetry.Update(spec.Name, func(o *telemetry.Operator) {
		o.Environment, o.Policy = c.Name, install.Policy(spec.Run.Policy).String()
		// The first reader stays, with what it has listed.
		o.Objects, o.CRDs = cmp.Or(o.Objects, reader), v.source.CRDNames()
		o.Editor = &edits.Editor{
			Cluster: c, Spec: spec, Namespace: v.source.Project.Namespace, Kinds: v.source.Kinds(), Seeds: v.source.Seeds,
			KeepSamples: install.Policy(spec.Run.Policy) == crdlifecycle.Persistent,
		}
	})
	return nil
}

func (v *operatorVersion) Start(ctx context.Context) (supervisor.Instance, error) {
	return v.launcher.start(ctx, v.source)
}

func (v *operatorVersion) Activate(ctx context.Context) error {
	if err := v.installer.Webhooks.Register(ctx, v.source); err != nil {
		return mayPass(err)
	}
	if v.launcher.Faults != nil {
		return nil
	}
	// Seeds come after the webhooks, which may default or refuse them.
	return supervisor.NeedsEdit(mayPass(v.installer.Seed(ctx, v.source)))
}

// mayPass marks the failures of a cluster that is away, so that the supervisor tries again.
func mayPass(err error) error {
	if kube.Transient(err) || errors.Is(err, context.DeadlineExceeded) {
		return supervisor.PassingError{Err: err}
	}
	return err
}

func (v *operatorVersion) Deactivate(ctx context.Context) error {
	if err := v.installer.Webhooks.Unregister(ctx); err != nil {
		return fmt.Errorf("its process has stopped, but the cluster still calls its webhooks: %w: stop it again to remove them", err)
	}
	return nil
}
