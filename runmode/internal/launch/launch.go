// Package launch turns a declaration into a local process: its arguments, its environment and the files that it would find mounted.
//
// A run has one [Values]. For a service, [Values.WireService] is all that is needed. For an operator,
// [Values.WireOperator] readies each loaded project, and [Derive] then turns its Deployment into a [Plan].
//
// Derive starts from the pod's settings and applies rules to them. A rule changes a setting only on
// positive evidence, and must give that as its reason, so the plan lists every [Difference] from the pod.
package launch

import (
	"context"
	"path/filepath"
	"runtime"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/project/code"
	"github.com/operatorhost/operatorhost/internal/project/program"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

// Input is everything that a process is derived from.
type Input struct {
	Project *project.Project
	Layout  program.Layout
	// Help and Code show which settings the program has beyond those that its pod gives.
	Help Help
	Code code.Facts
	// Program is the built program's path. Dir is where it starts, and DirChosen says that the AppHost chose that.
	Program, Dir string
	DirChosen    bool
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
	// PodFiles is nil if they are turned off.
	PodFiles *PodFiles
	// Cluster returns the data of a ConfigMap or Secret that the manifests lack, or nil. If it is nil itself,
	// the plan is only to be shown, and has a description in place of such data and of any Secret's.
	Cluster func(ctx context.Context, kind, name string) (map[string][]byte, error)

	// Webhooks says whether the process is to serve its webhooks, and WebhookPorts are their container ports.
	Webhooks     bool
	WebhookPorts []int32
	Certificate  certs.Pair
	// Metrics asks for metrics that can be read without credentials.
	Metrics bool
}

// Derive writes the process's files under Root and returns how to start it.
func Derive(ctx context.Context, in Input) (*Plan, error) {
	plan := &Plan{Program: in.Program, Dir: in.Dir, Ports: map[int32]int{}, OwnCertificates: map[string]string{}}
	fs := newFileSystem(in, plan)
	if err := fillPlaceholders(&in, fs, plan); err != nil {
		return nil, err
	}
	pod, s := pod{project: in.Project, cluster: in.Cluster}, &settings{}
	if err := readEnv(ctx, in, pod, s, plan); err != nil {
		return nil, err
	}
	readArgs(in, s, plan)
	if err := (volumes{pod: pod, fs: fs, plan: plan, certificate: in.Certificate}).mountAll(ctx, s.in(Variable)); err != nil {
		return nil, err
	}
	if err := fs.addGiven(in.Texts, in.Files); err != nil {
		return nil, err
	}
	configs := readConfigs(fs, in.Code, s)

	if err := supplyCertificate(in, s, fs); err != nil {
		return nil, err
	}
	placeImage(in, fs, plan)
	if err := placePodFiles(in, s, fs, plan); err != nil {
		return nil, err
	}
	findGaps(in, s, fs, plan)
	mapPaths(s, fs, in.Project.Given)
	stopLeaderElection(s, in.Project.Namespace)
	if in.Metrics {
		exposeMetrics(s)
	}
	if err := newListeners(in, s, plan).move(); err != nil {
		return nil, err
	}
	isolate(in, s)
	plan.Probe, plan.MetricsURL = probeOf(in.Project.Container(), s, plan), metricsURL(s, plan)
	plan.Args, plan.Env = printArgs(s.in(Argument)), printEnv(s.in(Variable))
	plan.Differences = append(s.differences(), plan.Differences...)
	return plan, configs.write()
}

// isolate gives the process the run's cluster, and a temporary folder of its own.
func isolate(in Input, s *settings) {
	cluster := Reason{Isolation, "it may reach only the run's cluster"}
	if flag := s.find(Argument, "kubeconfig"); flag != nil {
		flag.set(in.Kubeconfig, cluster)
	}
	s.variable("KUBECONFIG").set(in.Kubeconfig, cluster)
	for _, name := range tempVariables(runtime.GOOS) {
		s.variable(name).set(filepath.Join(in.Root, "tmp"), Reason{Isolation, "it stands for the container's /tmp"})
	}
	if len(in.WebhookPorts) > 0 && !in.Webhooks {
		s.variable("ENABLE_WEBHOOKS").set("false", Reason{NoWebhooks, "its webhooks are off, and a kubebuilder scaffold looks at this"})
	}
}
