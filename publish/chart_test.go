package publish_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	controller = "Deployment widgets-controller"
	binding    = "ClusterRoleBinding widgets:manager"
	gadgets    = "CustomResourceDefinition gadgets.widgets.test"
	pod        = "spec.template.spec."
)

func widgetsChart(t *testing.T, options ...publish.Option) (*host, helm.Chart) {
	h := newHost(t)
	h.add("widgets", widgets(t, "widgets"), offline("prod"), options...)
	return h, h.publish("prod")
}

// The golden file holds values keys and selectors, which users depend on.
func TestChartFiles(t *testing.T) {
	_, files := widgetsChart(t)
	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&all, "-- %s --\n%s", name, files[name])
	}
	const golden = "testdata/widgets.golden"
	if *update {
		check(t, os.WriteFile(golden, []byte(all.String()), 0o644))
	}
	equal(t, "the chart", all.String(), strings.ReplaceAll(string(must(os.ReadFile(golden))(t)), "\r\n", "\n"))
}

func TestDefaultsGiveTheManifests(t *testing.T) {
	_, files := widgetsChart(t, publish.WithServiceAccount("widgets-manager"))
	want := parse(t, strings.ReplaceAll(widgets(t, "widgets"), "widgets-system", "there"))
	delete(want, "Namespace there")
	equal(t, "the objects", render(t, files, values{
		"crds": values{"keep": false},
		"widgets": values{"secrets": values{"widgets-token": values{
			"data": values{"key.bin": "AAECc2VzYW1l"}, "stringData": values{"token": "open-sesame"},
		}}},
	}), want)
}

func TestSecretsAreWithheld(t *testing.T) {
	h, files := widgetsChart(t)
	for name, text := range files {
		if strings.Contains(string(text), "sesame") || strings.Contains(string(text), "AAECc2VzYW1l") {
			t.Errorf("%s holds a secret value", name)
		}
	}
	rendered := render(t, files, nil)
	if rendered["Secret widgets-token"] != nil || rendered["Secret widgets-certificate"] == nil {
		t.Errorf("only the Secret that had no values should be rendered, got %v", slices.Sorted(maps.Keys(rendered)))
	}
	mentions(t, h.notes.String(), "Secret widgets-token", "widgets.secrets.widgets-token")
	mentions(t, must(helm.Render(files, "release", "there", nil))(t).Notes,
		"Secret widgets-token was not installed", "kubectl label namespace there widgets.test/exempt=true")
}

func TestValues(t *testing.T) {
	const own = "registry.test:5000/widgets"
	_, files := widgetsChart(t)
	for _, c := range []struct {
		name         string
		values       values
		object, path string
		want         []any
	}{
		{"a tag that a file gave as a number", values{"image": values{"tag": 1234567.0}}, controller, pod + "containers.*.image", []any{"registry.test/proxy:2", own + ":1234567"}},
		{"a digest", values{"image": values{"tag": "", "digest": "sha256:ab"}}, controller, pod + "initContainers.*.image", []any{own + "@sha256:ab"}},
		{"the image in a variable", values{"image": values{"repository": "other"}}, controller, pod + "containers.*.env.*.value", []any{"other:1.10", nil}},
		{"the pull policy", values{"image": values{"pullPolicy": "Never"}}, controller, pod + "containers.*.imagePullPolicy", []any{nil, "Never"}},
		{"the pull policy of the same image", values{"image": values{"pullPolicy": "Never"}}, controller, pod + "initContainers.*.imagePullPolicy", []any{"Never"}},
		{"no replicas", values{"replicas": 0}, controller, "spec.replicas", []any{int64(0)}},
		{"replicas left to an autoscaler", values{"replicas": nil}, controller, "spec.replicas", []any{nil}},
		{"resources", values{"resources": values{"limits": values{"cpu": "1"}}}, controller, pod + "containers.*.resources.limits", []any{values{"cpu": "1", "memory": "64Mi"}}},
		{"the account's name in the pod", values{"serviceAccount": values{"name": 7}}, controller, pod + "serviceAccountName", []any{"7"}},
		{"the account's name in a binding", values{"serviceAccount": values{"name": "x"}}, binding, "subjects.*.name", []any{"x", "widgets-manager"}},
		{"the account's annotations", values{"serviceAccount": values{"annotations": values{"a": true}}}, "ServiceAccount widgets", "metadata.annotations", []any{values{"a": "true", "widgets.test/note": "{{ <no value> }}"}}},
		{"no account", values{"serviceAccount": values{"create": false}}, "ServiceAccount widgets", "kind", []any{nil}},
		{"no RBAC", values{"rbac": values{"create": false}}, binding, "kind", []any{nil}},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, c.path, render(t, files, values{"widgets": c.values}).at(c.object, c.path), c.want)
		})
	}
	equal(t, "the CRD's annotations", render(t, files, nil).at(gadgets, "metadata.annotations"), []any{values{
		"helm.sh/resource-policy": "keep", "argocd.argoproj.io/sync-options": "Prune=false,ServerSideApply=true",
	}})
	equal(t, "the CRD when switched off", render(t, files, values{"crds": values{"enabled": false}})[gadgets], nil)
}

func TestAppHostSettingsAreMerged(t *testing.T) {
	h := newHost(t)
	op := h.add("widgets", widgets(t, "widgets"), offline("prod"))
	op.Replicas, op.GracePeriod, op.Image = ptr.To[int32](3), ptr.To(time.Minute), "registry.test/mine:v2"
	op.Args, op.Env = []string{"--level=2"}, []corev1.EnvVar{{Name: "GREETING", Value: "{{ 1 }}"}}
	rendered := render(t, h.publish("prod"), nil)
	equal(t, "replicas", rendered.at(controller, "spec.replicas"), []any{int64(3)})
	equal(t, "grace period", rendered.at(controller, pod+"terminationGracePeriodSeconds"), []any{int64(60)})
	equal(t, "images", rendered.at(controller, pod+"containers.*.image"), []any{"registry.test/proxy:2", op.Image})
	equal(t, "args", rendered.at(controller, pod+"containers.*.args"), []any{nil, []any{"--format={{ .Name }}", "--level=2"}})
	equal(t, "env", rendered.at(controller, pod+"containers.*.env.*.value"), []any{op.Image, nil, "{{ 1 }}"})
}

func TestAwkwardOperatorNames(t *testing.T) {
	for name, key := range map[string]string{
		"crds": "crdsOperator", "global": "globalOperator", "my-operator": "my-operator", "123": "123", "null": "null",
		strings.Repeat("a", 63): strings.Repeat("a", 63),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.add(name, widgets(t, "widgets"), offline("prod"))
			rendered := render(t, h.publish("prod"), values{key: values{"replicas": 5}})
			equal(t, "replicas", rendered.at(controller, "spec.replicas"), []any{int64(5)})
			equal(t, "account", rendered.at(controller, pod+"serviceAccountName"), []any{name})
			equal(t, "CRD", rendered.at(gadgets, "spec.group"), []any{"widgets.test"})
		})
	}
}

func TestTwoOperatorsInOneChart(t *testing.T) {
	const shared = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shared}, rules: [{nonResourceURLs: [/metrics], verbs: [%s]}]}\n"
	h, env := newHost(t), offline("prod")
	h.add("one", widgets(t, "one")+fmt.Sprintf(shared, "get"), env)
	two := h.add("two", widgets(t, "two")+fmt.Sprintf(shared, "get"), env)
	files := h.publish("prod")

	off := values{"rbac": values{"create": false}}
	rendered := render(t, files, values{"one": off, "two": values{"replicas": 2}})
	equal(t, "replicas", slices.Concat(rendered.at("Deployment one-controller", "spec.replicas"), rendered.at("Deployment two-controller", "spec.replicas")), []any{int64(1), int64(2)})
	equal(t, "the second's namespace", rendered.at("Deployment two-controller", "metadata.namespace"), []any{"there"})
	equal(t, "the shared role while one wants it", rendered.at("ClusterRole shared", "kind"), []any{"ClusterRole"})
	equal(t, "the shared role when none does", render(t, files, values{"one": off, "two": off})["ClusterRole shared"], nil)

	h.edit(two, "all.yaml", widgets(t, "two")+fmt.Sprintf(shared, "post"))
	fails(t, h.write(), "ClusterRole shared differs", `"one"`, `"two"`, "all.yaml:")
	h.edit(two, "all.yaml", strings.ReplaceAll(widgets(t, "two"), "two-controller", "one-controller"))
	fails(t, h.write(), "both have a Deployment one-controller")
	equal(t, "the output after the errors", readFolder(t, h.output("prod")), files)
}

func TestOperatorsThatShareAnAccount(t *testing.T) {
	h, env := newHost(t), offline("prod")
	h.add("one", widgets(t, "widgets"), env, publish.WithServiceAccount("both"))
	h.add("two", strings.ReplaceAll(widgets(t, "widgets"), "widgets-controller", "second"), env, publish.WithServiceAccount("both"))
	files := h.publish("prod")
	mentions(t, h.notes.String(), "one selector matches both")
	equal(t, "subjects", render(t, files, nil).at(binding, "subjects.*.name"), []any{"both", "widgets-manager"})

	parted := render(t, files, values{"two": values{"serviceAccount": values{"name": "own"}}})
	equal(t, "subjects when parted", parted.at(binding, "subjects.*.name"), []any{"both", "widgets-manager", "own"})
	equal(t, "accounts", slices.Concat(parted.at("ServiceAccount both", "kind"), parted.at("ServiceAccount own", "kind")), []any{"ServiceAccount", "ServiceAccount"})
}
