package project_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// workloadWith takes the pod's fields in YAML's flow style.
func workloadWith(kind, name, pod string) string {
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {template: {spec: {%s}}}}\n", kind, name, pod)
}

func operatorOf(t *testing.T, manifests string) *model.Operator {
	dir := tree{"all.yaml": manifests}.write(t)
	return &model.Operator{Name: "op", Source: model.Source{Name: "op", Dir: dir, Manifests: []string{dir + "/all.yaml"}}}
}

const (
	anyPod    = "containers: [{name: c}]"
	boundRole = `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [{apiGroups: [a.test], resources: [foos], verbs: [get]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: r}
roleRef: {kind: ClusterRole, name: r}
subjects: [{kind: ServiceAccount, name: bound, namespace: n-system}]
`
)

func TestChoosingTheWorkload(t *testing.T) {
	database := workloadWith("Deployment", "db", anyPod)
	for name, c := range map[string]struct {
		manifests, named, main string
		// want is the inference, or with fails the parts of the error.
		want  []string
		fails bool
	}{
		"the only one": {manifests: workloadWith("DaemonSet", "agent", anyPod), want: []string{"DaemonSet agent", "only workload"}},
		"none":         {manifests: crd("Cluster"), want: []string{"Deployment op", "generated"}},
		"by its image": {manifests: database + workloadWith("StatefulSet", "b", "containers: [{name: c, image: r.test/op:1}]"),
			want: []string{"StatefulSet b", "image"}},
		"by its command": {manifests: database + workloadWith("Deployment", "b", "containers: [{name: c, command: [/bin/op]}]"),
			want: []string{"Deployment b", "command"}},
		"by its role": {manifests: crd("Cluster") + boundRole + database + workloadWith("Deployment", "b", "serviceAccountName: bound, "+anyPod),
			want: []string{"Deployment b", "bound to a role"}},
		"by the main package": {manifests: database + workloadWith("Deployment", "b", "containers: [{name: x-sync}]"), main: "cmd/sync",
			want: []string{"Deployment b", "main package"}},
		"a Deployment, with no clue": {manifests: database + workloadWith("StatefulSet", "b", anyPod), want: []string{"Deployment db", "only Deployment"}},
		"named with its kind": {manifests: database + workloadWith("StatefulSet", "db", anyPod), named: "statefulset/db",
			want: []string{"StatefulSet db", "it was named"}},
		"a name that two have": {manifests: database + workloadWith("StatefulSet", "db", anyPod), named: "db",
			want: []string{"KIND/NAME", "StatefulSet db"}, fails: true},
		"split": {
			manifests: crd("Cluster") + boundRole + workloadWith("Deployment", "op", anyPod) +
				workloadWith("StatefulSet", "b", "serviceAccountName: bound, "+anyPod),
			want: []string{"--workload or WithDeployment", "Deployment op at", "the project's name", "StatefulSet b at", "bound to a role"}, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			o := operatorOf(t, c.manifests)
			o.Source.Deployment, o.Source.Main = c.named, c.main
			p, err := project.Load(t.Context(), o.Source)
			if c.fails {
				testenv.ErrorContains(t, err, c.want...)
				return
			}
			testenv.Must(t, err)
			if got := p.WorkloadKind + " " + p.Deployment.Name; got != c.want[0] {
				t.Errorf("got %s, want %s", got, c.want[0])
			}
			inferred := map[project.Subject]string{}
			for _, i := range p.Inferences {
				inferred[i.Subject] = i.Value + ": " + i.Evidence
			}
			testenv.Contains(t, inferred[project.Workload], c.want...)
			testenv.Contains(t, inferred[project.Container], p.Container().Name+": it is")
			testenv.Contains(t, inferred[project.Namespace], p.Namespace+": the")
		})
	}
}

func TestChoosingTheContainer(t *testing.T) {
	for containers, want := range map[string]string{
		"{name: a}, {name: b, image: r.test/op}":                      "b",
		"{name: manager}, {name: op}":                                 "op",
		"{name: a, command: [/manager]}, {name: b}":                   "a",
		"{name: a, command: [/manager]}, {name: b, image: r.test/op}": "",
	} {
		p, err := project.Load(t.Context(), operatorOf(t, workloadWith("Deployment", "d", "containers: ["+containers+"]")).Source)
		if want == "" {
			testenv.ErrorContains(t, err, "a, b", "--container or WithContainer")
		} else if err != nil || p.Container().Name != want {
			t.Errorf("%s: got %v, %v; want %s", containers, p, err, want)
		}
	}
}

func TestAWorkloadKeepsTheFieldsOfItsKind(t *testing.T) {
	const own = "serviceName: s, podManagementPolicy: Parallel, volumeClaimTemplates: [{metadata: {name: data}}], typo: 1, "
	o := operatorOf(t, strings.Replace(workloadWith("StatefulSet", "op", anyPod), "spec: {", "spec: {"+own, 1))
	o.Replicas = new(int32(3))
	p, err := project.LoadOperator(t.Context(), o)
	testenv.Must(t, err)
	workload, err := p.WorkloadObject()
	testenv.Must(t, err)
	spec := manifest.Maps(workload.Object, "spec")[0]
	delete(spec, "template")
	delete(spec, "selector")
	want := map[string]any{
		"replicas": int64(3), "serviceName": "s", "podManagementPolicy": "Parallel",
		"volumeClaimTemplates": []any{map[string]any{"metadata": map[string]any{"name": "data"}}},
	}
	if diff := cmp.Diff(want, spec); diff != "" || !workload.Is(manifest.StatefulSet) {
		t.Errorf("%s: %s", workload, diff)
	}
	if volumes := p.Volumes(); len(volumes) != 1 || volumes[0].Name != "data" {
		t.Errorf("volumes: %v", volumes)
	}

	o.Configure = append(o.Configure, func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType })
	_, err = project.LoadOperator(t.Context(), o)
	testenv.ErrorContains(t, err, "StatefulSet op", "ConfigureDeployment")
	o = operatorOf(t, workloadWith("DaemonSet", "op", anyPod))
	o.Replicas = new(int32(3))
	_, err = project.LoadOperator(t.Context(), o)
	testenv.ErrorContains(t, err, "DaemonSet op", "replicas")
}

func TestANamedNamespaceIsRecorded(t *testing.T) {
	p, err := project.Load(t.Context(), operatorOf(t, workloadWith("Deployment", "op", anyPod)).Source)
	testenv.Must(t, err)
	moved, err := p.InNamespace("other")
	testenv.Must(t, err)
	testenv.Contains(t, fmt.Sprint(moved.Inferences), "namespace other it was named, in place of op-system")
	testenv.Contains(t, fmt.Sprint(p.Inferences), "namespace op-system the manifests name none")
}
