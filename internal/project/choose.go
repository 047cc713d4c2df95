package project

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

const (
	nameWorkload  = "--workload or WithDeployment"
	nameContainer = "--container or WithContainer"
)

// operatorWords are what projects call the part of them that is the operator.
var operatorWords = []string{"manager", "operator", "controller", "controller-manager"}

// candidate is a workload that may be the operator's.
type candidate struct {
	*manifest.Object
	pod corev1.PodTemplateSpec
}

func (r *reader) candidates() []candidate {
	var all []candidate
	for _, o := range manifest.Select(r.objects, manifest.Workloads...) {
		if slices.ContainsFunc(all, func(c candidate) bool { return c.String() == o.String() }) {
			continue
		}
		found := candidate{Object: o}
		// What is wrong with a workload is reported once it has been chosen.
		if d, err := manifest.As[appsv1.Deployment](o); err == nil {
			found.pod = d.Spec.Template
		}
		all = append(all, found)
	}
	return all
}

// chooseWorkload returns the operator's workload, or nil if the manifests have none.
func (r *reader) chooseWorkload() (*manifest.Object, error) {
	all, clues := r.candidates(), r.workloadClues()
	var i int
	var evidence string
	switch wanted := r.spec.Deployment; {
	case wanted != "":
		evidence = "it was named"
		i = only(all, func(c candidate) bool {
			return c.GetName() == wanted || strings.EqualFold(c.GetKind()+"/"+c.GetName(), wanted)
		})
		if i < 0 {
			return nil, fmt.Errorf("the manifests do not have exactly one workload named %q: give %s the NAME or KIND/NAME of one of these:%s",
				wanted, nameWorkload, listCandidates(all, nil))
		}
	case len(all) == 0:
		return nil, nil
	case len(all) == 1:
		evidence = "it is the only workload in the manifests"
	default:
		i, evidence = weigh(all, clues)
		if i < 0 && !slices.ContainsFunc(all, func(c candidate) bool { return reasons(c, all, clues) != "" }) {
			i = only(all, func(c candidate) bool { return c.Is(manifest.Deployment) })
			evidence = "it is the only Deployment, and nothing points to another workload"
		}
		if i < 0 {
			return nil, fmt.Errorf("cannot tell which workload is the operator's: name one of these with %s:%s", nameWorkload, listCandidates(all, clues))
		}
	}
	r.inferences = append(r.inferences, Inference{Subject: Workload, Value: all[i].String(), Evidence: evidence, Override: nameWorkload})
	return all[i].Object, nil
}

func listCandidates(all []candidate, clues []clue[candidate]) string {
	if len(all) == 0 {
		return " none"
	}
	var text strings.Builder
	for _, c := range all {
		fmt.Fprintf(&text, "\n  %s at %s", c.Object, c.Source)
		if why := reasons(c, all, clues); why != "" {
			text.WriteString(": " + why)
		}
	}
	return text.String()
}

func (r *reader) workloadClues() []clue[candidate] {
	names, accounts := r.projectNames(), r.reconcilers()
	clues := []clue[candidate]{
		{2, "it has the project's name", func(c candidate) bool { return slices.Contains(names, c.GetName()) }},
		{2, "it is labelled control-plane: controller-manager", func(c candidate) bool {
			return c.GetLabels()["control-plane"] == "controller-manager"
		}},
		{1, "its component label is an operator's", func(c candidate) bool {
			const key = "app.kubernetes.io/component"
			return slices.Contains(operatorWords, cmp.Or(c.GetLabels()[key], c.pod.Labels[key]))
		}},
		{1, "its name ends as an operator's does", func(c candidate) bool {
			return slices.ContainsFunc(operatorWords, func(word string) bool { return strings.HasSuffix(c.GetName(), word) })
		}},
		{2, "its account is bound to a role for the project's CRDs", func(c candidate) bool {
			return accounts[cmp.Or(c.pod.Spec.ServiceAccountName, c.pod.Spec.DeprecatedServiceAccount, "default")]
		}},
	}
	for _, program := range r.programClues() {
		clues = append(clues, clue[candidate]{program.weight, program.says, func(c candidate) bool {
			return slices.ContainsFunc(c.pod.Spec.Containers, program.fits)
		}})
	}
	return clues
}

// programClues say that a container runs the project's program.
func (r *reader) programClues() []clue[corev1.Container] {
	names := r.projectNames()
	image := func(c corev1.Container) string { return path.Base(imagename.Split(c.Image).Repository) }
	command := func(c corev1.Container) string {
		if len(c.Command) == 0 {
			return ""
		}
		return path.Base(c.Command[0])
	}
	clues := []clue[corev1.Container]{
		{1, "its image is named after the project", func(c corev1.Container) bool { return slices.Contains(names, image(c)) }},
		{1, "its command is the project's or an operator's", func(c corev1.Container) bool {
			return slices.Contains(names, command(c)) || slices.Contains(operatorWords, command(c))
		}},
	}
	if main := filepath.Base(r.spec.Main); main != "." {
		clues = append(clues, clue[corev1.Container]{3, "it is named after the main package", func(c corev1.Container) bool {
			return slices.ContainsFunc([]string{c.Name, image(c), command(c)}, func(name string) bool { return strings.HasSuffix("-"+name, "-"+main) })
		}})
	}
	return clues
}

// projectNames are the operator's name and its module's.
func (r *reader) projectNames() []string {
	unversioned, _, _ := module.SplitPathVersion(gobuild.ModulePath(r.spec.Dir))
	if unversioned == "" {
		return []string{r.spec.Name}
	}
	return []string{r.spec.Name, strings.ToLower(path.Base(unversioned))}
}

// reconcilers returns the names of the ServiceAccounts that are bound to a role for the group of one of the CRDs.
func (r *reader) reconcilers() map[string]bool {
	groups := map[string]bool{}
	for kind := range manifest.ScopesOf(r.objects) {
		groups[kind.Group] = true
	}
	forCRDs := func(rule rbacv1.PolicyRule) bool {
		return slices.ContainsFunc(rule.APIGroups, func(group string) bool { return groups[group] })
	}
	roles := map[string]bool{}
	for _, o := range manifest.Select(r.objects, manifest.Role, manifest.ClusterRole) {
		if role, err := manifest.As[rbacv1.Role](o); err == nil && slices.ContainsFunc(role.Rules, forCRDs) {
			roles[o.String()] = true
		}
	}
	accounts := map[string]bool{}
	for _, o := range manifest.Select(r.objects, manifest.RoleBinding, manifest.ClusterRoleBinding) {
		binding, err := manifest.As[rbacv1.RoleBinding](o)
		if err != nil || !roles[binding.RoleRef.Kind+" "+binding.RoleRef.Name] {
			continue
		}
		for _, subject := range binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				accounts[subject.Name] = true
			}
		}
	}
	return accounts
}

// chooseContainer returns the place of the operator among the workload's containers.
func (r *reader) chooseContainer(workload *appsv1.Deployment) (int, error) {
	all := workload.Spec.Template.Spec.Containers
	named := func(names ...string) func(corev1.Container) bool {
		return func(c corev1.Container) bool { return slices.Contains(names, c.Name) }
	}
	standard := only(all, named(workload.Spec.Template.Annotations["kubectl.kubernetes.io/default-container"]))
	var i int
	var evidence string
	switch {
	case len(all) == 0:
		return 0, errors.New("has no containers")
	case r.spec.Container != "":
		i, evidence = only(all, named(r.spec.Container)), "it was named"
	case len(all) == 1:
		evidence = "it is the pod's only container"
	case standard >= 0:
		i, evidence = standard, "it is the pod's default container"
	default:
		i, evidence = weigh(all, append([]clue[corev1.Container]{
			{4, "it has the name of the project or the workload", named(append(r.projectNames(), workload.Name)...)},
			{2, "it has the name of an operator's container", named(operatorWords...)},
			{1, "it is not a proxy", func(c corev1.Container) bool { return !strings.Contains(c.Name, "proxy") }},
		}, r.programClues()...))
	}
	if i < 0 {
		var names []string
		for _, c := range all {
			names = append(names, c.Name)
		}
		return 0, fmt.Errorf("has the containers %s: name the operator's with %s", strings.Join(names, ", "), nameContainer)
	}
	r.inferences = append(r.inferences, Inference{Subject: Container, Value: all[i].Name, Evidence: evidence, Override: nameContainer})
	return i, nil
}
