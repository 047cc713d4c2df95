// Package launch turns a declaration into a local process: its arguments, its environment and the files that it would find mounted.
//
// A run has one [Values]. For a service, [Values.WireService] is all that is needed. For an operator,
// [Values.WireOperator] readies each loaded project, and [Derive] then turns its Deployment into a [Plan].
package launch

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

// Input is everything that a process is derived from.
type Input struct {
	Project *project.Project
	Help    Help
	// Args and Env are the AppHost's for local runs, and win over all else.
	Args []string
	Env  []corev1.EnvVar
	// References name the container's variables that refer to resources. Their values are already local, and stay as they are.
	References []string
	// Files maps a path in the container to a local file or folder that stands for it.
	Files map[string]string
	// Texts maps a path in the container to what the file there holds.
	Texts map[string]string

	// Root is a private folder that stands for the container's file system.
	Root       string
	Kubeconfig string
	Ports      *Ports
	// Cluster returns the data of a ConfigMap or Secret that the manifests lack, or nil.
	Cluster func(ctx context.Context, kind, name string) (map[string][]byte, error)

	// Webhooks says whether the process is to serve its webhooks, and WebhookPorts are their container ports.
	Webhooks     bool
	WebhookPorts []int32
	Certificate  certs.Pair
	// Metrics asks for metrics that can be read without credentials.
	Metrics bool
}

// Plan is a process to start.
type Plan struct {
	Args []string
	// Env is to be added to the environment.
	Env []string
	// Probe is nil for an operator that does not say when it is ready.
	Probe *Probe
	// Ports maps a container port to the local one, where that differs.
	Ports map[int32]int
	// MetricsURL is empty if it serves none that we know of.
	MetricsURL string
	Warnings   []string
}

// LocalPort returns where the process listens in place of a container port.
func (p *Plan) LocalPort(port int32) int {
	if moved, ok := p.Ports[port]; ok {
		return moved
	}
	return int(port)
}

type deriver struct {
	Input
	plan      *Plan
	container *corev1.Container
	args, env []*setting
	// mounts maps a path in the container to a local one.
	mounts   map[string]string
	certDirs []string
}

// Derive writes the process's files under Root and returns how to start it.
func Derive(ctx context.Context, in Input) (*Plan, error) {
	d := &deriver{Input: in, plan: &Plan{Ports: map[int32]int{}}, container: in.Project.Container(), mounts: map[string]string{}}
	if err := d.fillPlaceholders(); err != nil {
		return nil, err
	}
	if err := d.resolveEnv(ctx); err != nil {
		return nil, err
	}
	d.resolveArgs()
	if err := d.mountVolumes(ctx); err != nil {
		return nil, err
	}
	if err := d.supplyCertificate(); err != nil {
		return nil, err
	}
	d.mapPaths()
	d.stopLeaderElection()
	if in.Metrics {
		d.exposeMetrics()
	}
	if err := d.moveListeners(); err != nil {
		return nil, err
	}
	d.plan.Probe, d.plan.MetricsURL = d.probe(), d.metricsURL()

	d.setFlag("kubeconfig", in.Kubeconfig)
	d.setEnv("KUBECONFIG", in.Kubeconfig)
	for _, name := range tempVariables(runtime.GOOS) {
		d.setEnv(name, filepath.Join(in.Root, "tmp"))
	}
	if len(in.WebhookPorts) > 0 && !in.Webhooks {
		// What a kubebuilder scaffold looks at.
		d.setEnv("ENABLE_WEBHOOKS", "false")
	}
	d.plan.Args = printArgs(d.args)
	for _, s := range d.env {
		d.plan.Env = append(d.plan.Env, s.name+"="+s.value)
	}
	return d.plan, nil
}

func (d *deriver) warnf(format string, args ...any) {
	d.plan.Warnings = append(d.plan.Warnings, fmt.Sprintf(format, args...))
}

func (d *deriver) settings() []*setting { return slices.Concat(d.args, d.env) }

func (d *deriver) resolveArgs() {
	args, direct := ContainerArgs(d.container)
	if !direct {
		d.warnf("its container starts through a shell, so its arguments are unknown: give them with runmode.WithArgs")
	}
	pod := d.Project.Deployment.Spec.Template.Spec
	if others := len(pod.Containers) + len(pod.InitContainers) - 1; others > 0 {
		d.warnf("only the container %q runs locally, not the %d other(s) in its pod", d.container.Name, others)
	}
	for i := range args {
		args[i] = expand(args[i], d.env)
	}
	own := parseArgs(d.Args, d.Help, true)
	d.args = slices.DeleteFunc(parseArgs(args, d.Help, false), func(s *setting) bool { return s.name != "" && find(own, s.name) != nil })
	for _, s := range own {
		d.addFlag(s)
	}
}

var (
	electionOn  = regexp.MustCompile(`(^|-)(enable-)?leader-?elect(ion)?(-enabled?)?$`)
	electionOff = regexp.MustCompile(`(^|-)(disable|no|skip)-leader-?elect(ion)?$`)
)

// stopLeaderElection lets the process start at once, and outside a pod at all.
func (d *deriver) stopLeaderElection() {
	for _, name := range slices.Sorted(maps.Keys(d.Help)) {
		s := &setting{name: name}
		switch flag := d.Help[name]; {
		case flag.Bool && (electionOff.MatchString(s.key()) || electionOn.MatchString(s.key())):
			d.setFlag(name, "false")
		case s.key() == "leader-election-namespace" || s.key() == "leader-elect-resource-namespace":
			d.setFlag(name, d.Project.Namespace)
		}
	}
	for _, s := range d.settings() {
		if electionOff.MatchString(s.key()) {
			s.set("true")
		} else if electionOn.MatchString(s.key()) {
			s.set("false")
		}
	}
}
