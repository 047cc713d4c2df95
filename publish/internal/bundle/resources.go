package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// ResourceLabel has the name of the Go app or container that an object is for. Selectors hold it.
const ResourceLabel = "operatorhost.dev/resource"

// Publishes reports whether a Go app, a container or an external service belongs to env, which is empty for plain YAML.
func Publishes(r *model.Resource, env string) bool {
	return !r.RunOnly && r.Environment == "" && (len(r.PublishTo) == 0 || slices.Contains(r.PublishTo, env))
}

// Scope says which of an AppHost's resources go with a bundle's operators.
type Scope struct {
	// Environment is empty for a target that is not one.
	Environment string
	// Programs says that the target's format can hold Go apps and containers.
	Programs bool
}

// AddResources adds the programs that run beside the operators, and the variables that refer to them.
func (b *Bundle) AddResources(app *model.App, scope Scope) error {
	b.app, b.scope = app, scope
	for _, r := range app.Resources {
		if !scope.Programs || r.Kind == model.External || !Publishes(r, scope.Environment) {
			continue
		}
		program, err := b.program(r)
		if err != nil {
			return fmt.Errorf("resource %q: %w", r.Name, err)
		}
		b.refer(program.Container(), r.References)
		b.Programs = append(b.Programs, program)
	}
	for _, op := range b.Operators {
		b.refer(op.Container(), op.Declared.References)
	}
	return nil
}

// Workloads returns the operators, then the programs.
func (b *Bundle) Workloads() []*Operator { return slices.Concat(b.Operators, b.Programs) }

// refer leaves out the references to resources that are not published here.
func (b *Bundle) refer(c *corev1.Container, names []string) {
	published := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !Publishes(b.app.Resource(name), b.scope.Environment) })
	wire.Refer(b.app, c, published)
}

func (b *Bundle) program(r *model.Resource) (*Operator, error) {
	labels := map[string]string{"app.kubernetes.io/name": r.Name, ResourceLabel: r.Name}
	meta := metav1.ObjectMeta{Name: r.Name, Namespace: b.Namespace, Labels: labels}
	program := &Operator{Resource: r, Task: wire.IsTask(b.app, r.Name), Project: &project.Project{
		Name: r.Name, Namespace: b.Namespace, WorkloadKind: manifest.Deployment.Kind,
		Deployment: &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: ptr.To[int32](1), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: hardenedPod(r)},
		}},
	}}
	c, service := program.Container(), &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: labels}}
	program.Give(c.Args, c.Env)
	for _, e := range r.Endpoints {
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: e.Name, ContainerPort: e.Port})
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: e.Name, Port: e.Port, TargetPort: intstr.FromString(e.Name)})
	}
	if len(r.Endpoints) == 0 {
		return program, nil
	}
	if !program.Task {
		c.ReadinessProbe = readiness(r)
	}
	if problems := validation.IsDNS1035Label(r.Name); len(problems) > 0 {
		return nil, fmt.Errorf("its name cannot be a Service's, so rename it: %s", strings.Join(problems, "; "))
	}
	object, err := manifest.NewObject(service, "the AppHost")
	if err != nil {
		return nil, err
	}
	delete(object.Object, "status")
	dropNulls(object.Object)
	program.Objects = []*manifest.Object{object}
	return program, nil
}

func readiness(r *model.Resource) *corev1.Probe {
	first := r.Endpoints[0]
	probe, port := &corev1.Probe{PeriodSeconds: 5}, intstr.FromString(first.Name)
	if r.HealthPath == "" {
		probe.TCPSocket = &corev1.TCPSocketAction{Port: port}
		return probe
	}
	probe.HTTPGet = &corev1.HTTPGetAction{Path: r.HealthPath, Port: port}
	if first.Scheme == "https" {
		probe.HTTPGet.Scheme = corev1.URISchemeHTTPS
	}
	return probe
}

func hardenedPod(r *model.Resource) corev1.PodSpec {
	pod := corev1.PodSpec{
		AutomountServiceAccountToken: ptr.To(false),
		// A Service named db would otherwise set DB_PORT to a URL.
		EnableServiceLinks: ptr.To(false),
		SecurityContext:    &corev1.PodSecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}},
		Containers:         []corev1.Container{wire.ServiceContainer(r, func(e model.Endpoint) int { return int(e.Port) })},
	}
	c := &pod.Containers[0]
	c.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: ptr.To(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	if r.Kind == model.Container {
		// Many images start as root, prepare their folders, and then change user.
		c.SecurityContext.Capabilities.Add = []corev1.Capability{"CHOWN", "DAC_OVERRIDE", "FOWNER", "NET_BIND_SERVICE", "SETGID", "SETUID"}
		return pod
	}
	c.Image = cmp.Or(r.Image, r.Name+":latest")
	pod.SecurityContext.RunAsNonRoot, c.SecurityContext.ReadOnlyRootFilesystem = ptr.To(true), ptr.To(true)
	pod.Volumes = []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	c.VolumeMounts = []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}}
	return pod
}

// becomeJob turns a task's Deployment into what runs its pod to the end.
func becomeJob(o *manifest.Object) {
	o.SetAPIVersion("batch/v1")
	o.SetKind("Job")
	for _, pod := range PodSpecs(o) {
		pod["restartPolicy"] = string(corev1.RestartPolicyNever)
	}
	// The retries give what it calls a few minutes to start.
	o.Object["spec"] = map[string]any{"backoffLimit": int64(4), "template": manifest.Maps(o.Object, "spec", "template")[0]}
}
