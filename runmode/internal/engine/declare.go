package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/wire"
	"github.com/operatorhost/operatorhost/runmode/internal/images"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/supervisor"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
	"github.com/operatorhost/operatorhost/runmode/internal/workload"
)

const noRunTarget = "it has no run target; give it one with RunWithKubernetes"

// declarer turns the declaration into members. It starts nothing.
type declarer struct {
	in        *Input
	settings  Settings
	dir       string
	clusters  *clusters
	collector *telemetry.Collector
	values    *launch.Values
	pool      *port.Pool
}

func declare(in *Input, settings Settings, dir string, cs *clusters, collector *telemetry.Collector, pool *port.Pool) (members, error) {
	if err := imagename.CheckPrefix(settings.Registry); settings.Registry != "" && err != nil {
		return nil, console.UsageError{Err: fmt.Errorf("--registry: %w", err)}
	}
	values, err := launch.NewValues(in.App, pool, launch.Sources{Parameter: in.Value, Kubeconfig: cs.kubeconfig})
	if err != nil {
		return nil, err
	}
	running := slices.DeleteFunc(slices.Clone(in.Operators), func(o *model.Operator) bool { return o.Run == nil })
	debuggers, err := assignDebuggers(settings.Debug, len(running), pool)
	if err != nil {
		return nil, err
	}
	d := declarer{in: in, settings: settings, dir: dir, clusters: cs, collector: collector, values: values, pool: pool}
	var all members
	for i, spec := range running {
		if settings.override(*spec.Run).InPod && d.destination(spec.Run.Environment).NoNodes {
			return nil, fmt.Errorf("operator %q cannot run in a pod, as environment %q has no nodes that run containers: "+
				"use --cluster kind, --cluster k3s or a context with a registry, or run it as a local process", spec.Name, spec.Run.Environment)
		}
		all = append(all, d.operator(spec, debuggers[i]))
	}
	for _, spec := range in.Resources {
		all = append(all, d.resource(spec))
	}
	for _, spec := range in.Operators {
		if spec.Run != nil {
			continue
		}
		if waiting := all.where(func(m *member) bool { return waitsFor(m.wiring, spec.Name) }); len(waiting) > 0 {
			return nil, fmt.Errorf("%q waits for the operator %q, but %s", waiting[0].name(), spec.Name, noRunTarget)
		}
		report := in.Progress.Resource(event.KindOperator, spec.Name)
		report.Infof("Operator %q is not started: %s", spec.Name, noRunTarget)
		status := &event.Resource{Name: spec.Name, Kind: event.KindOperator, State: event.NotStarted, Message: noRunTarget}
		report.Emit(event.Event{Type: event.TypeState, Status: status})
	}
	return all, nil
}

func (d declarer) operator(declared *model.Operator, debugger *workload.Debugger) *member {
	spec := *declared
	spec.Run = d.settings.override(*spec.Run)
	report := d.in.Progress.Resource(event.KindOperator, spec.Name)
	m := &member{
		declared: event.Resource{Name: spec.Name, Kind: event.KindOperator, Environment: spec.Run.Environment, Controllable: true},
		wiring:   spec.Wiring, explicit: spec.Run.ExplicitStart, watcher: d.watcher(report), debugger: debugger,
	}
	m.wiring.Waits = slices.Concat(spec.Waits, d.in.Prerequisites(spec.Run.Environment, nil))
	if debugger != nil {
		m.declared.Debugger = debugger.Address
		report.Infof("Debugger for %s: %s", spec.Name, debugger.Address)
	}
	namespace := d.in.Environment(spec.Run.Environment).Helm.Namespace
	in := d.input(m, "operators", report)
	in.Images, in.Faults = d.destination(spec.Run.Environment), d.settings.faults[spec.Name]
	m.operator = workload.NewOperator(&spec, d.clusters.named(spec.Run.Environment), namespace, debugger, in)
	return withSupervisor(m, m.operator, report)
}

func (d declarer) destination(environment string) *images.Destination {
	checker, ok := d.in.Connector.Provider(environment).(environments.DeployChecker)
	return &images.Destination{
		Cluster: d.clusters.named(environment), NoNodes: ok && checker.CheckDeploy(environment) != nil,
		Registry: d.settings.Registry,
		Connect:  func(ctx context.Context) error { return d.clusters.connect(ctx, environment) },
	}
}

func (d declarer) resource(spec *model.Resource) *member {
	kind := event.Kind(spec.Kind)
	report := d.in.Progress.Resource(kind, spec.Name)
	m := &member{
		declared: event.Resource{Name: spec.Name, Kind: kind, Environment: spec.Environment},
		wiring:   spec.Wiring, explicit: spec.ExplicitStart, task: wire.IsTask(d.in.App, spec.Name),
	}
	switch spec.Kind {
	case model.HelmChart, model.Manifests:
		m.wiring = model.Wiring{Waits: slices.Concat(spec.Waits, d.in.Prerequisites(spec.Environment, spec))}
		c := d.clusters.named(spec.Environment)
		return withSupervisor(m, &workload.Prerequisite{Spec: spec, Cluster: c, Values: d.values, Progress: d.in.Progress}, report)
	case model.External:
		secrets := &d.in.Progress.Journal().Secrets
		return withSupervisor(m, &workload.External{Spec: spec, Values: d.values, Secrets: secrets, Required: d.awaited(spec.Name)}, report)
	case model.GoApp:
		m.watcher = d.watcher(report)
	}
	m.declared.Controllable = true
	return withSupervisor(m, &workload.Service{
		Input: d.input(m, "resources", report), Spec: spec, Task: m.task, Containers: d.in.Containers, AppID: d.in.ID, RunDir: d.dir,
	}, report)
}

// awaited reports whether anything that the run starts waits for a resource.
func (d declarer) awaited(name string) bool {
	return slices.ContainsFunc(d.in.Operators, func(o *model.Operator) bool { return o.Run != nil && waitsFor(o.Wiring, name) }) ||
		slices.ContainsFunc(d.in.Resources, func(r *model.Resource) bool { return waitsFor(r.Wiring, name) })
}

func (d declarer) watcher(report *progress.Resource) *source.Watcher {
	if d.settings.NoWatch {
		return nil
	}
	return source.NewWatcher(report)
}

func (d declarer) input(m *member, folder string, report *progress.Resource) workload.Input {
	return workload.Input{
		Dir: filepath.Join(d.dir, folder, m.name()), Values: d.values, Pool: d.pool, Watcher: m.watcher, Telemetry: d.collector, Report: report,
	}
}

func withSupervisor(m *member, w supervisor.Workload, report *progress.Resource) *member {
	dependsOn := slices.Clone(m.wiring.References)
	for _, wait := range m.wiring.Waits {
		dependsOn = append(dependsOn, wait.Name)
	}
	slices.Sort(dependsOn)
	m.declared.DependsOn = slices.Compact(dependsOn)
	m.report, m.Supervisor = report, supervisor.New(w, m.declared, report)
	return m
}

// override returns an operator's options with the command line's in their place.
func (s Settings) override(run model.Run) *model.Run {
	run.AsServiceAccount = run.AsServiceAccount || s.AsServiceAccount
	run.AlongsideDeployed = run.AlongsideDeployed || s.AlongsideDeployed
	run.InPod = run.InPod || s.InPod
	run.NoPodFiles = run.NoPodFiles || s.NoPodFiles
	run.NoActivity = run.NoActivity || s.NoActivity
	run.AllowBreaking = s.AllowBreaking
	if s.ClusterNetwork || s.NoClusterNetwork {
		run.ClusterNetwork = ptr.To(s.ClusterNetwork)
	}
	if s.Webhooks || s.NoWebhooks {
		run.Webhooks = ptr.To(s.Webhooks)
	}
	return &run
}
