package project

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

const generatedSource = "generated"

// addWorkload completes manifests that have no workload.
func (r *reader) addWorkload(p *Project) error {
	account := p.Name
	if accounts := manifest.Select(p.Objects, manifest.ServiceAccount); len(accounts) == 1 {
		account = accounts[0].GetName()
	}
	p.Deployment, p.WorkloadKind = hardenedDeployment(p, account), manifest.Deployment.Kind
	p.WorkloadGenerated = true
	r.inferences = append(r.inferences,
		Inference{Subject: Workload, Value: "Deployment " + p.Name, Evidence: "the manifests have no workload, so one is generated",
			Override: "--manifests or WithManifests"},
		Inference{Subject: Container, Value: p.Container().Name, Evidence: "it is the generated workload's", Override: "--manifests or WithManifests"})
	if len(r.spec.Manifests) == 0 {
		useScaffoldFlags(p.Container(), mainSource(r.spec))
	}

	roles := manifest.Select(p.Objects, manifest.ClusterRole, manifest.Role)
	if len(roles) == 0 {
		r.warnf("the manifests have no RBAC, so a deployed pod may do nothing: add +kubebuilder:rbac markers, or a role to them")
	}
	if len(manifest.Select(p.Objects, manifest.ClusterRoleBinding, manifest.RoleBinding)) > 0 {
		roles = nil
	}
	lease, err := manifest.From(leaseRole(p), generatedSource)
	if err != nil {
		return err
	}
	lease.Generated = true
	var added []runtime.Object
	for _, role := range append(roles, lease) {
		added = append(added, binding(role, rbacv1.Subject{Kind: "ServiceAccount", Name: account, Namespace: p.Namespace}))
	}
	p.Objects = append(p.Objects, lease)
	if len(manifest.Select(p.Objects, manifest.ServiceAccount)) != 1 {
		added = append(added, serviceAccount(p, account))
	}
	if service := adoptWebhooks(p); service != nil {
		added = append(added, service)
	}
	return add(p, added...)
}

func add(p *Project, objects ...runtime.Object) error {
	for _, typed := range objects {
		o, err := manifest.From(typed, generatedSource)
		if err != nil {
			return err
		}
		o.Generated = true
		p.Objects = append(p.Objects, o)
	}
	return nil
}

// addServiceAccount gives a pod that would run as "default" an account of its own, with the same bindings.
func addServiceAccount(p *Project) error {
	pod := &p.Deployment.Spec.Template.Spec
	pod.ServiceAccountName = cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
	pod.DeprecatedServiceAccount = ""
	if pod.ServiceAccountName != "default" {
		return nil
	}
	pod.ServiceAccountName = p.Name
	for _, b := range manifest.Select(p.Objects, manifest.ClusterRoleBinding, manifest.RoleBinding) {
		for _, subject := range manifest.Maps(b.Object, "subjects", "*") {
			namespace, _ := subject["namespace"].(string)
			if subject["kind"] == "ServiceAccount" && subject["name"] == "default" && cmp.Or(namespace, b.GetNamespace()) == p.Namespace {
				subject["name"] = p.Name
			}
		}
	}
	if slices.ContainsFunc(manifest.Select(p.Objects, manifest.ServiceAccount), func(o *manifest.Object) bool { return o.GetName() == p.Name }) {
		return nil
	}
	return add(p, serviceAccount(p, p.Name))
}

func podLabels(p *Project) map[string]string {
	return map[string]string{"app.kubernetes.io/name": p.Name}
}

// hardenedDeployment meets the "restricted" Pod Security Standard.
func hardenedDeployment(p *Project, account string) *appsv1.Deployment {
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: p.Name, Namespace: p.Namespace, Labels: podLabels(p)},
		Spec: appsv1.DeploymentSpec{
			Replicas: ptr.To[int32](1),
			Selector: &metav1.LabelSelector{MatchLabels: podLabels(p)},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: podLabels(p)},
				Spec: corev1.PodSpec{
					ServiceAccountName:            account,
					TerminationGracePeriodSeconds: ptr.To[int64](10),
					SecurityContext: &corev1.PodSecurityContext{
						RunAsNonRoot:   ptr.To(true),
						SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
					},
					Containers: []corev1.Container{{
						Name:  "manager",
						Image: p.Name + ":latest",
						Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
							corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
						}},
						SecurityContext: &corev1.SecurityContext{
							AllowPrivilegeEscalation: ptr.To(false),
							ReadOnlyRootFilesystem:   ptr.To(true),
							Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
						},
						VolumeMounts: []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}},
					}},
					Volumes: []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
				},
			},
		},
	}
}

// useScaffoldFlags turns on leader election and probes where the source shows
// that the program has them. Publishing compiles nothing, so it cannot ask.
func useScaffoldFlags(c *corev1.Container, source string) {
	if strings.Contains(source, `"leader-elect"`) {
		c.Args = append(c.Args, "--leader-elect")
	}
	if !strings.Contains(source, `"health-probe-bind-address"`) {
		return
	}
	c.Args = append(c.Args, "--health-probe-bind-address=:8081")
	c.Ports = append(c.Ports, corev1.ContainerPort{Name: "health", ContainerPort: 8081})
	probe := func(path string) *corev1.Probe {
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("health")}}}
	}
	if strings.Contains(source, "AddHealthzCheck") {
		c.LivenessProbe = probe("/healthz")
	}
	if strings.Contains(source, "AddReadyzCheck") {
		c.ReadinessProbe = probe("/readyz")
		c.ReadinessProbe.PeriodSeconds = 2
	}
}

func serviceAccount(p *Project, name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: p.Namespace},
	}
}

func rbacType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}

func leaseRole(p *Project) *rbacv1.Role {
	return &rbacv1.Role{
		TypeMeta:   rbacType("Role"),
		ObjectMeta: metav1.ObjectMeta{Name: p.Name + "-leader-election", Namespace: p.Namespace},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "list", "watch", "create", "update", "patch"}},
			{APIGroups: []string{"", "events.k8s.io"}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}},
		},
	}
}

func binding(role *manifest.Object, subject rbacv1.Subject) runtime.Object {
	meta := metav1.ObjectMeta{Name: role.GetName()}
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.GetKind(), Name: role.GetName()}
	if role.Is(manifest.ClusterRole) {
		return &rbacv1.ClusterRoleBinding{TypeMeta: rbacType("ClusterRoleBinding"), ObjectMeta: meta, RoleRef: ref, Subjects: []rbacv1.Subject{subject}}
	}
	meta.Namespace = role.GetNamespace()
	return &rbacv1.RoleBinding{TypeMeta: rbacType("RoleBinding"), ObjectMeta: meta, RoleRef: ref, Subjects: []rbacv1.Subject{subject}}
}

// adoptWebhooks replaces the placeholders that controller-gen leaves for
// kustomize, and returns the Service that the webhooks then name.
func adoptWebhooks(p *Project) *corev1.Service {
	name, found := p.Name+"-webhook", false
	for _, o := range manifest.Select(p.Objects, manifest.MutatingWebhooks, manifest.ValidatingWebhooks) {
		if old := o.GetName(); old == "mutating-webhook-configuration" || old == "validating-webhook-configuration" {
			o.SetName(p.Name)
		}
		for _, service := range manifest.Maps(o.Object, "webhooks", "*", "clientConfig", "service") {
			if service["name"] == "webhook-service" && service["namespace"] == "system" {
				service["name"], service["namespace"], found = name, p.Namespace, true
			}
		}
	}
	if !found {
		return nil
	}
	p.Container().Ports = append(p.Container().Ports, corev1.ContainerPort{Name: "webhook", ContainerPort: 9443})
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: p.Namespace},
		Spec: corev1.ServiceSpec{
			Selector: podLabels(p),
			Ports:    []corev1.ServicePort{{Name: "https", Port: 443, TargetPort: intstr.FromString("webhook")}},
		},
	}
}

// HasOwnRoles reports whether the project has a role beside the one for leader election, which may be ours.
func (p *Project) HasOwnRoles() bool {
	roles := manifest.Select(p.Objects, manifest.Role, manifest.ClusterRole)
	return slices.ContainsFunc(roles, func(role *manifest.Object) bool { return role.GetName() != leaseRole(p).Name })
}
