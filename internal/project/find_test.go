package project_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// runs is a Deployment with its ServiceAccount.
func runs(name, image string) string {
	return "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: " + name + "}\n" +
		"spec: {template: {metadata: {labels: {app: op}}, spec: {serviceAccountName: sa, containers: [{name: c, image: " + image + "}]}}}\n" +
		"---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: sa}\n"
}

const podReader = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: sa}]
`

func wholeInstall(name string) string { return runs(name, "example.test/op") + podReader }

const definesGroup = "// +groupName=a.test\npackage v1\n"

func (files tree) and(more tree) tree {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

func kustomized(dir, objects string) tree {
	return tree{dir + "/kustomization.yaml": "resources: [all.yaml]", dir + "/all.yaml": objects}
}

func charted(dir, objects string) tree {
	return tree{dir + "/Chart.yaml": chartFile, dir + "/templates/all.yaml": objects}
}

func loadSource(t *testing.T, source model.Source) (*project.Project, error) {
	source.Name, source.CacheDir = "op", t.TempDir()
	return project.LoadOperator(t.Context(), &model.Operator{Name: "op", Source: source})
}

func inferred(p *project.Project, subject project.Subject) string {
	var values []string
	for _, inference := range p.Inferences {
		if inference.Subject == subject && inference.Evidence != "" && inference.Override != "" {
			values = append(values, inference.Value)
		}
	}
	return strings.Join(values, "; ")
}

// expectWarnings wants one warning for each text, and no others.
func expectWarnings(t *testing.T, p *project.Project, wants ...string) {
	t.Helper()
	if !slices.EqualFunc(p.Warnings, wants, strings.Contains) {
		t.Errorf("got the warnings %q, want %q", p.Warnings, wants)
	}
}

func TestEvidenceChoosesTheManifests(t *testing.T) {
	scaffold := kustomized("config/default", wholeInstall("scaffold"))
	for name, c := range map[string]struct {
		files    tree
		want     string
		warnings []string
	}{
		"what the Makefile deploys": {files: scaffold.and(kustomized("config/wide", wholeInstall("wide"))).and(tree{
			"Makefile": "\uFEFFOVERLAY ?= wide\r\ndeploy: apply\r\napply:\r\n\tcd config && $(KUSTOMIZE) build $(OVERLAY) | kubectl apply -f -\r\n",
		}), want: "config/wide"},
		"not the tests that it deploys": {files: scaffold.and(kustomized("config/e2e", wholeInstall("e2e"))).and(tree{
			"Makefile": "deploy:\n\tkubectl apply -k config/e2e\n",
		}), want: "config/default"},
		"the chart that it installs": {files: charted("charts/a", wholeInstall("a")).and(charted("charts/b", wholeInstall("b"))).and(tree{
			"Makefile": "install:\n\thelm upgrade --install op ./charts/b\n",
		}), want: "charts/b"},
		"its files, without a dependency": {files: tree{
			"Makefile":  "deploy:\n\tkubectl apply -f deps/db.yaml\n\tkubectl apply -f k/op.yaml --filename=k/rbac.yaml\n",
			"k/op.yaml": runs("op", "op"), "k/rbac.yaml": podReader, "deps/db.yaml": runs("db", "db"),
		}, want: "k/op.yaml + k/rbac.yaml"},
		"a chart anywhere, before its own output": {
			files: charted("ship/k8s/chart/op", wholeInstall("op")).and(tree{"ship/k8s/op.yaml": wholeInstall("plain")}), want: "ship/k8s/chart/op"},
		"the chart with the workload, and the one with its CRDs": {
			files: charted("charts/main", wholeInstall("op")).and(charted("charts/crds", crd("Cluster"))).and(tree{"api/doc.go": definesGroup}),
			want:  "charts/main; charts/crds", warnings: []string{"CRDs are taken from charts/crds"}},
		"not another project's CRDs": {
			files: charted("chart", wholeInstall("op")).and(tree{"crds/foo.yaml": crd("Cluster")}), want: "chart"},
		"folders that make one install": {
			files: tree{"install/app/op.yaml": runs("op", "op"), "install/rbac/all.yaml": podReader}, want: "install"},
		"roles that lie apart": {files: tree{"deploy/op.yaml": runs("op", "op"), "rbac/all.yaml": podReader},
			want: "deploy; rbac", warnings: []string{"roles are taken from rbac"}},
		"files in the project's own folder": {
			files: tree{"op.yaml": runs("op", "op"), "rbac.yaml": podReader, "tool.yaml": "apiVersion: tool/v1\nkind: Config\nmetadata: {name: x}\n"},
			want:  "op.yaml + rbac.yaml"},
		"the operator among examples": {
			files: tree{"example/app/d.yaml": runs("app", "app") + podReader, "example/bare/d.yaml": runs("op", "op"), "example/full/d.yaml": wholeInstall("op")},
			want:  "example/full", warnings: []string{"may be only an example"}},
		"not somebody else's workload": {files: tree{"main.go": program, "monitoring/d.yaml": runs("dashboards", "dashboards")},
			want: "none", warnings: []string{"the workload in monitoring does not look like this operator", "no RBAC"}},
		"not what the operator creates, nor an example of it": {files: tree{
			"main.go": program, "pkg/assets/d.yaml": wholeInstall("op"), "examples/d.yaml": runs("op-demo", "web"),
		}, want: "none", warnings: []string{"the roles in pkg/assets", "no RBAC"}},
		"not a nested project": {
			files: tree{"main.go": program, "other/go.mod": "module other\n", "other/main.go": program, "other/deploy/d.yaml": wholeInstall("op")},
			want:  "none", warnings: []string{"no RBAC"}},
		"a whole install, before a base with no role": {
			files: kustomized("config/default", runs("op", "op")).and(kustomized("config/full", wholeInstall("op"))),
			want:  "config/full", warnings: []string{"config/default gives its workload no role"}},
		"past a broken kustomization": {files: tree{"config/olm/kustomization.yaml": "resources: [made.yaml]", "deploy/all.yaml": wholeInstall("op")},
			want: "deploy", warnings: []string{"config/olm/kustomization.yaml lists config/olm/made.yaml, which does not exist"}},
		"with no download": {files: tree{"extra/kustomization.yaml": "resources: [http://127.0.0.1:1/x.yaml]", "k8s/all.yaml": wholeInstall("op")},
			want: "k8s", warnings: []string{"downloaded only for manifests that are named"}},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := loadSource(t, model.Source{Dir: c.files.write(t)})
			testenv.Must(t, err)
			if got := inferred(p, project.Manifests); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			expectWarnings(t, p, c.warnings...)
		})
	}
}

func TestDoubtStops(t *testing.T) {
	for name, c := range map[string]struct {
		files tree
		want  []string
	}{
		"two overlays": {kustomized("deploy/east", wholeInstall("east")).and(kustomized("deploy/west", wholeInstall("west"))),
			[]string{"several installs", "deploy/east, deploy/west", "--manifests"}},
		"two bundles": {tree{"manifests/a.yaml": wholeInstall("op"), "manifests/b.yaml": runs("op", "op:2") + podReader},
			[]string{"manifests/a.yaml, manifests/b.yaml", "--manifests"}},
		"two sets of CRDs":             {tree{"main.go": program, "a/crd.yaml": crd("Cluster"), "b/crd.yaml": crd("Namespaced")}, []string{"sets of CRDs", "(a, b)"}},
		"a controller of another name": {tree{"main.go": program, "k8s/all.yaml": runs("thing", "thing") + podReader}, []string{"k8s", "--manifests"}},
		"a mistake in the scaffold's install": {
			tree{"config/default/kustomization.yaml": "resources: [../rbac]", "config/rbac/kustomization.yaml": "resources: [absent.yaml]"}.
				and(charted("chart", wholeInstall("op"))),
			[]string{"config/rbac/kustomization.yaml lists config/rbac/absent.yaml, which does not exist", "--manifests"}},
		"a patch for nothing": {
			kustomized("config/base", wholeInstall("op")).and(tree{
				"config/default/kustomization.yaml": "resources: [../mid]",
				"config/mid/kustomization.yaml":     "resources: [../base]\npatches: [{path: p.yaml}]", "config/mid/p.yaml": deployment("absent", "c"),
			}), []string{`"op": config/mid/kustomization.yaml: no resource matches`}},
		"a workload that is switched off": {charted("chart", "{{ if .Values.on }}\n"+wholeInstall("op")+"{{ end }}"), []string{"switch off", "--chart-set"}},
		"a value that is required":        {charted("chart", `{{ required "give a region" .Values.region }}`), []string{"give a region", "--chart-set"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := loadSource(t, model.Source{Dir: c.files.write(t)})
			testenv.ErrorContains(t, err, c.want...)
		})
	}
}

func TestLinksAreFollowed(t *testing.T) {
	dir := tree{"deploy/op.yaml": runs("op", "op"), "../shared/rbac.yaml": podReader}.write(t)
	for link, target := range map[string]string{"deploy/rbac": "../../shared", "deploy/again": ".", "up": ".."} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skipf("links cannot be made here: %v", err)
		}
	}
	p, err := loadSource(t, model.Source{Dir: dir})
	testenv.Must(t, err)
	expectWarnings(t, p)
	if len(p.Objects) != 3 {
		t.Errorf("got %v", p.Objects)
	}
}

func TestReferencesThatLeadNowhere(t *testing.T) {
	const rbac, service = "---\napiVersion: rbac.authorization.k8s.io/v1\n", "---\napiVersion: v1\nkind: Service\nmetadata: {name: hook}\n"
	binding := func(name, role, subject string) string {
		return rbac + "kind: ClusterRoleBinding\nmetadata: {name: " + name + "}\nroleRef: {kind: ClusterRole, name: '" + role + "'}\n" +
			"subjects: [{kind: ServiceAccount, " + subject + "}]\n"
	}
	const own = "name: sa, namespace: op-system"
	const hook = "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: check}\n" +
		"webhooks: [{clientConfig: {service: {name: hook, namespace: op-system}}}]\n"
	const aggregated = rbac + "kind: ClusterRole\nmetadata: {name: sum}\naggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}\n"
	var many string
	for _, name := range strings.Split("abcdef", "") {
		many += binding(name, "absent", own)
	}
	for objects, want := range map[string][]string{
		binding("a", "system:auth-delegator", own) + binding("b", "view", "name: scraper, namespace: monitoring") + aggregated: nil,
		service + "spec: {selector: {app: op}, ports: [{port: 443}]}\n" + hook:                                                 nil,

		many: {"ClusterRoleBinding c names ClusterRole absent and 3 more"},
		binding("a", "view", "name: old, namespace: system"):                           {"ClusterRoleBinding a names system/old"},
		service + "spec: {selector: {app: other}}\n":                                   {"hook selects app=other"},
		service + "spec: {selector: {app: op}, ports: [{port: 1, targetPort: web}]}\n": {"hook targets a port named web"},
		hook: {"ValidatingWebhookConfiguration check calls op-system/hook)"},
		service + "spec: {ports: [{port: 80}]}\n" + hook:                                                                                     {"op-system/hook on port 443"},
		aggregated + "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]\n":                                                         {"loses its own rules, as Kubernetes overwrites them (sum)"},
		"---\napiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v1.a}\nspec: {service: {name: api, namespace: b}}\n": {"APIService v1.a calls b/api"},
		"---\n" + strings.Replace(crd("Cluster"), "scope:", "conversion: {webhook: {clientConfig: {service: {name: w, namespace: system}}}}, scope:", 1): {
			"CustomResourceDefinition foos.a.test calls system/w"},
	} {
		p, err := loadSource(t, model.Source{Dir: tree{"deploy/all.yaml": wholeInstall("op") + objects}.write(t)})
		testenv.Must(t, err)
		expectWarnings(t, p, want...)
	}
}
