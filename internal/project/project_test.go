package project_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

type tree map[string]string

func (files tree) write(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "a [project]")
	files["go.mod"] = "module example.test/op\n\ngo 1.26\n"
	for name, text := range files {
		path := filepath.Join(dir, name)
		testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func (files tree) load(t *testing.T) (*project.Project, error) {
	return project.Load(t.Context(), model.Source{Name: "op", Dir: files.write(t), CacheDir: t.TempDir()})
}

const program = "package main\n\nfunc main() {}\n"

func deployment(name string, containers ...string) string {
	return "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: " + name +
		"\nspec: {template: {spec: {containers: [{name: " + strings.Join(containers, "}, {name: ") + "}]}}}\n"
}

func crd(scope string) string {
	return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: foos.a.test}\n" +
		"spec: {group: a.test, names: {kind: Foo, plural: foos}, scope: " + scope + "}\n"
}

const chartFile = "apiVersion: v2\nname: op\nversion: 1.0.0\n"

func TestWhereManifestsComeFrom(t *testing.T) {
	for name, c := range map[string]struct {
		files tree
		want  string // namespace/deployment/container and the other kinds
	}{
		"kustomize before a chart": {tree{
			"config/default/kustomization.yaml": "\uFEFFnamespace: mine\r\nnamePrefix: op-\r\nresources: [d.yml]\r\n",
			"config/default/d.yml":              deployment("manager", "kube-rbac-proxy", "main"),
			"chart/Chart.yaml":                  chartFile,
		}, "mine/op-manager/main ServiceAccount"},
		"a chart before plain YAML": {tree{
			"charts/op/Chart.yaml":          chartFile,
			"charts/op/values.yaml":         "name: from-values\n",
			"charts/op/templates/d.yaml":    deployment("{{ .Values.name }}", "c"),
			"charts/op/templates/NOTES.txt": "Thanks: {",
			"charts/op/templates/test.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: t, annotations: {helm.sh/hook: test}}\n",
			"charts/op/crds/foo.yaml":       crd("Cluster"),
			"deploy/d.yaml":                 deployment("plain", "c"),
		}, "op-system/from-values/c CustomResourceDefinition ServiceAccount"},
		"plain YAML without samples, settings or repeats": {tree{
			"deploy/all.yaml":      deployment("redis", "c") + "---\n" + deployment("foo-operator", "c") + "---\n" + crd("Cluster"),
			"deploy/crds/foo.yaml": crd("Cluster"),
			"deploy/foo.yaml":      "apiVersion: a.test/v1\nkind: Foo\nmetadata: {name: sample}\n",
			"deploy/settings.json": `{"debug": true}`,
		}, "op-system/foo-operator/c CustomResourceDefinition Deployment ServiceAccount"},
		"only a CRD, in a place of its own": {tree{"main.go": program, "artifacts/crd.yaml": crd("Cluster")},
			"op-system/op/manager CustomResourceDefinition Role RoleBinding ServiceAccount"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := c.files.load(t)
			testenv.Must(t, err)
			got := p.Namespace + "/" + p.Deployment.Name + "/" + p.Container().Name
			for _, o := range p.Objects {
				got += " " + o.GetKind()
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestBadProjects(t *testing.T) {
	for name, c := range map[string]struct {
		files tree
		want  []string
	}{
		"nothing":     {tree{}, []string{"no manifests", "no main package"}},
		"broken YAML": {tree{"deploy/d.yaml": deployment("a", "c") + " x: ["}, []string{"deploy/d.yaml:", "broken YAML"}},
		"broken YAML under kustomize": {tree{"config/default/kustomization.yaml": "resources: [d.yaml]", "config/default/d.yaml": "a: b\n c: d\n"},
			[]string{"config/default/d.yaml:2: broken YAML"}},
		"one name twice": {tree{"deploy/a.yaml": crd("Cluster"), "deploy/b.yaml": "\n" + crd("Namespaced")},
			[]string{"foos.a.test is defined twice", "deploy/a.yaml:1", "deploy/b.yaml:2", "--manifests"}},
		"several Deployments": {tree{"deploy/d.yaml": deployment("a", "c") + "---\n" + deployment("b", "c")},
			[]string{"a at deploy/d.yaml:1", "b at deploy/d.yaml:7", "WithDeployment"}},
		"several containers": {tree{"deploy/d.yaml": deployment("a", "x", "z")}, []string{"deploy/d.yaml:1", "x, z", "WithContainer"}},
		"a wrong type":       {tree{"deploy/d.yaml": deployment("a", "c, args: [1]")}, []string{"deploy/d.yaml:1", "args"}},
		"a removed API":      {tree{"deploy/c.yaml": strings.Replace(crd("Cluster"), "/v1", "/v1beta1", 1)}, []string{"deploy/c.yaml:1", "regenerate"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.files.load(t)
			testenv.ErrorContains(t, err, c.want...)
		})
	}
}

func TestUnlistedCRDIsAWarning(t *testing.T) {
	p, err := tree{
		"config/default/kustomization.yaml": "resources: [../crd]",
		"config/crd/kustomization.yaml":     "resources: [bases/foo.yaml]",
		"config/crd/bases/foo.yaml":         crd("Cluster"),
		"config/crd/bases/bar.yaml":         strings.ReplaceAll(crd("Cluster"), "foo", "bar"),
	}.load(t)
	testenv.Must(t, err)
	if !slices.ContainsFunc(p.Warnings, func(w string) bool { return strings.HasPrefix(w, "config/crd/bases/bar.yaml is left out") }) {
		t.Errorf("warnings: %q", p.Warnings)
	}
}

func TestAnImageWithAPlaceholderIsNamed(t *testing.T) {
	dir := tree{"deploy/op.yaml": strings.Replace(deployment("op", "manager"), "name: manager", "name: manager, image: 'op:${VERSION}'", 1)}.write(t)
	p, err := project.LoadOperator(t.Context(), &model.Operator{Name: "op", Source: model.Source{Name: "op", Dir: dir, CacheDir: t.TempDir()}})
	testenv.Must(t, err)
	testenv.Contains(t, strings.Join(p.Warnings, "\n"), "placeholder", "op:${VERSION}")
}

func TestASubjectWithNoNamespaceIsTheManifestsOwnAccount(t *testing.T) {
	p, err := tree{"deploy/op.yaml": deployment("op", "manager") + `---
apiVersion: v1
kind: ServiceAccount
metadata: {name: op}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: op}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: op}
- {kind: ServiceAccount, name: other, namespace: theirs}
- {kind: ServiceAccount, name: stranger}
- {kind: User, name: op}
`}.load(t)
	testenv.Must(t, err)
	p, err = p.InNamespace("elsewhere")
	testenv.Must(t, err)
	var namespaces []string
	for _, subject := range manifest.Maps(manifest.Select(p.Objects, manifest.ClusterRoleBinding)[0].Object, "subjects", "*") {
		namespace, _ := subject["namespace"].(string)
		namespaces = append(namespaces, namespace)
	}
	if want := []string{"elsewhere", "theirs", "", ""}; !slices.Equal(namespaces, want) {
		t.Errorf("the subjects are in %q, want %q", namespaces, want)
	}
}
