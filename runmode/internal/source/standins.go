package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// StandIn is an idle copy of an object of the operator's installation, for an operator that looks that up.
type StandIn struct {
	*manifest.Object
	// Evidence completes the sentence "It is there because".
	Evidence string
}

// StandIns returns a Deployment with no replicas, a pod that is never scheduled and webhook configurations with no rules,
// where there is evidence for them.
func (v *Version) StandIns() (all []StandIn, err error) {
	evidence := v.namesOwnDeployment()
	if evidence != "" && v.Project.WorkloadKind == manifest.Deployment.Kind && v.mayUse("deployments", "get", "list") {
		d := v.Project.Deployment
		idle, err := manifest.From(&appsv1.Deployment{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: manifest.Deployment.Kind},
			ObjectMeta: metav1.ObjectMeta{Name: d.Name, Namespace: d.Namespace, Labels: d.Labels},
			Spec:       appsv1.DeploymentSpec{Replicas: new(int32(0)), Selector: d.Spec.Selector, Template: withoutValues(d.Spec.Template)},
		}, "the operator's stand-in")
		if err != nil {
			return nil, err
		}
		all = append(all, StandIn{idle, evidence})
	}
	if where := v.Code.Imports(leadsForLife); where != "" {
		idle, err := manifest.From(idlePod(v.Project), "the operator's stand-in")
		if err != nil {
			return nil, err
		}
		all = append(all, StandIn{idle, where + " imports a leader election whose lock belongs to the pod"})
	}
	for _, o := range manifest.Select(v.Project.Objects, manifest.MutatingWebhooks, manifest.ValidatingWebhooks) {
		if !v.grants(strings.ToLower(o.GetKind())+"s", "update", "patch") {
			continue
		}
		idle := o.Clone()
		// A CA injector or Helm must not take it for its own.
		idle.SetAnnotations(nil)
		for _, hook := range manifest.Maps(idle.Object, "webhooks", "*") {
			delete(hook, "rules")
		}
		all = append(all, StandIn{idle, "its role may write its own CA into that kind"})
	}
	return all, nil
}

// leadsForLife knows the Operator SDK's election, which no flag turns off.
func leadsForLife(importPath string) bool {
	return strings.HasSuffix(importPath, "/operator-lib/leader") || strings.HasSuffix(importPath, "/operator-sdk/pkg/leader")
}

// idlePod has no labels, so that no ReplicaSet or Service takes it for its own. It keeps what admission may ask of a pod.
func idlePod(p *project.Project) *corev1.Pod {
	const never = "operatorhost.dev/stand-in"
	own := p.Container()
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: launch.PodName(p), Namespace: p.Namespace},
		Spec: corev1.PodSpec{
			SchedulingGates: []corev1.PodSchedulingGate{{Name: never}},
			// A cluster before 1.27 drops the gate.
			SchedulerName:                "none",
			AutomountServiceAccountToken: new(false),
			SecurityContext:              p.Deployment.Spec.Template.Spec.SecurityContext,
			Containers:                   []corev1.Container{{Name: own.Name, Image: own.Image, Resources: own.Resources, SecurityContext: own.SecurityContext}},
		},
	}
}

// withoutValues keeps parameters, which are filled in by now, out of the cluster.
func withoutValues(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template = *template.DeepCopy()
	for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
		for i := range containers {
			containers[i].Command, containers[i].Args, containers[i].Env = nil, nil, nil
		}
	}
	return template
}

// namesOwnDeployment returns the evidence that the operator knows how to find its Deployment, or "".
func (v *Version) namesOwnDeployment() string {
	d, c := v.Project.Deployment, v.Project.Container()
	for _, variable := range c.Env {
		if variable.Value == d.Name && strings.Contains(variable.Name, "DEPLOY") {
			return "the variable " + variable.Name + " names it"
		}
	}
	for _, arg := range c.Args {
		if flag, value, _ := strings.Cut(arg, "="); value == d.Name && strings.Contains(flag, "deploy") {
			return "the flag " + flag + " names it"
		}
	}
	if where := v.Code.Names(d.Name); where != "" {
		return where + " names it"
	}
	for _, key := range slices.Sorted(maps.Keys(d.Labels)) {
		if where := v.Code.Names(key + "=" + d.Labels[key]); where != "" {
			return fmt.Sprintf("%s names its label %s", where, key)
		}
	}
	return ""
}

// mayUse is grants, but it also holds for manifests with no roles, which say nothing either way.
func (v *Version) mayUse(resource string, verbs ...string) bool {
	own := slices.DeleteFunc(manifest.Select(v.Project.Objects, manifest.Role, manifest.ClusterRole), func(o *manifest.Object) bool { return o.Generated })
	return len(own) == 0 || v.grants("*", verbs...) || v.grants(resource, verbs...)
}

// grants reports whether a role of the manifests names a resource, with one of the verbs.
func (v *Version) grants(resource string, verbs ...string) bool {
	for _, o := range manifest.Select(v.Project.Objects, manifest.Role, manifest.ClusterRole) {
		role, err := manifest.As[rbacv1.ClusterRole](o)
		if err != nil {
			continue
		}
		for _, rule := range role.Rules {
			allows := func(verb string) bool { return verb == "*" || slices.Contains(verbs, verb) }
			if slices.Contains(rule.Resources, resource) && slices.ContainsFunc(rule.Verbs, allows) {
				return true
			}
		}
	}
	return false
}
