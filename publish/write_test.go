package publish_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish"
)

func (h *host) kustomize(name string) objects {
	check(h.t, h.write())
	built := must(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), h.output(name)))(h.t)
	return parse(h.t, string(must(built.AsYaml())(h.t)))
}

func TestPlainYAMLGivesTheManifests(t *testing.T) {
	h := newHost(t)
	h.add("widgets", widgets(t, "widgets"), nil, publish.WithServiceAccount("widgets-manager"), publish.WithNamespace("there"))
	want := parse(t, strings.ReplaceAll(widgets(t, "widgets"), "widgets-system", "there"))
	delete(want, "Secret widgets-token")
	equal(t, "the objects", h.kustomize("widgets"), want)
	mentions(t, h.notes.String(), "Secret widgets-token holds values and is left out")
}

func TestOptionsHoldForBothFormats(t *testing.T) {
	for format, build := range map[string]func(*testing.T, ...publish.Option) (*host, objects){
		"chart": func(t *testing.T, options ...publish.Option) (*host, objects) {
			h, files := widgetsChart(t, options...)
			return h, render(t, files, nil)
		},
		"yaml": func(t *testing.T, options ...publish.Option) (*host, objects) {
			h := newHost(t)
			h.add("widgets", widgets(t, "widgets"), nil, options...)
			return h, h.kustomize("widgets")
		},
	} {
		t.Run(format, func(t *testing.T) {
			for account, options := range map[string][]publish.Option{
				"widgets":         {publish.GenerateCRDs(), publish.GenerateRBAC()},
				"mine":            {publish.WithServiceAccount("mine")},
				"widgets-manager": {publish.KeepServiceAccount()},
			} {
				h, got := build(t, options...)
				equal(t, "the account", got.at("ServiceAccount "+account, "metadata.name"), []any{account})
				equal(t, "the pod's account", got.at(controller, pod+"serviceAccountName"), []any{account})
				equal(t, "subjects", got.at(binding, "subjects.*.name"), []any{account, "widgets-manager"})
				equal(t, "subjects in kube-system", got.at("RoleBinding widgets-auth-reader", "subjects.*.name"), []any{account})
				equal(t, "a rename is reported", strings.Contains(h.notes.String(), "is published as"), account != "widgets-manager")
			}
			_, got := build(t, publish.SkipCRDs())
			equal(t, "CRD and binding with SkipCRDs", []bool{got[gadgets] != nil, got[binding] != nil}, []bool{false, true})
			_, got = build(t, publish.SkipRBAC())
			equal(t, "CRD, binding, role and account with SkipRBAC",
				[]bool{got[gadgets] != nil, got[binding] != nil, got["ClusterRole widgets:manager"] != nil, got["ServiceAccount widgets"] != nil},
				[]bool{true, false, false, true})
			_, got = build(t, publish.WithServiceAccount("default"))
			equal(t, "the account that Kubernetes makes", got["ServiceAccount default"], nil)
		})
	}
}

func TestOptionMistakes(t *testing.T) {
	for want, options := range map[string][]publish.Option{
		"SkipCRDs() conflicts with publish.GenerateCRDs()": {publish.GenerateCRDs(), publish.SkipCRDs()},
		"GenerateRBAC() conflicts with publish.SkipRBAC()": {publish.SkipRBAC(), publish.GenerateRBAC()},
		`WithNamespace("b") conflicts`:                     {publish.WithNamespace("a"), publish.WithNamespace("b")},
		`WithNamespace("a.b"): the name is not valid`:      {publish.WithNamespace("a.b")},
		`WithServiceAccount(""): the name is not valid`:    {publish.WithServiceAccount("")},
	} {
		var p model.PublishOptions
		for _, option := range options {
			option(&p)
		}
		fails(t, errors.Join(p.Mistakes...), want)
	}
}

func TestSeveralTargets(t *testing.T) {
	h := newHost(t)
	h.add("a", widgets(t, "a"), offline("dev"), publish.WithNamespace("named"))
	h.add("b", widgets(t, "b"), offline("prod").WithHelm(environments.Helm{ChartName: "suite", Namespace: "helm"}))
	h.add("c", widgets(t, "c"), nil)
	written := must(publish.Write(t.Context(), h.Input, publish.WriteSettings{Output: h.output("")}))(t)
	type output struct{ Name, Format, Path, Namespace string }
	var result struct{ Outputs []output }
	check(t, json.Unmarshal(must(json.Marshal(written))(t), &result))
	equal(t, "outputs", result.Outputs, []output{
		{"dev", "chart", h.output("dev"), "named"}, {"prod", "chart", h.output("prod"), "helm"}, {"c", "yaml", h.output("c"), "c-system"},
	})
	mentions(t, string(readFolder(t, h.output("prod"))["Chart.yaml"]), "name: suite\n")

	only := t.TempDir()
	must(publish.Write(t.Context(), h.Input, publish.WriteSettings{Output: only, Environment: "prod"}))(t)
	equal(t, "folders with -e", len(must(os.ReadDir(only))(t)), 1)

	_, writeErr := publish.Write(t.Context(), h.Input, publish.WriteSettings{Output: only, Environment: "typo"})
	_, deployErr := h.deploy()
	for _, err := range []error{writeErr, deployErr, h.destroy()} {
		fails(t, err, "-e", "dev, prod")
		equal(t, "a usage error", errors.As(err, &console.UsageError{}), true)
	}
	h.add("dev", widgets(t, "d"), nil)
	fails(t, h.write(), `two publish targets are named "dev"`)
	fails(t, newHost(t).write(), "no operator is published")
}

func TestOutputFolder(t *testing.T) {
	h, first := widgetsChart(t)
	op, dir := h.Operators[0], h.output("prod")

	h.edit(op, "all.yaml", "\ufeff"+strings.ReplaceAll(strings.ReplaceAll(widgets(t, "widgets"), "\r", ""), "\n", "\r\n"))
	equal(t, "the chart, written again from a Windows file", h.publish("prod"), first)
	equal(t, "entries beside the chart", len(must(os.ReadDir(h.output("")))(t)), 1)

	h.edit(op, "all.yaml", "kind: [")
	fails(t, h.write(), "all.yaml")
	equal(t, "the chart after broken YAML", readFolder(t, dir), first)

	h.edit(op, "all.yaml", widgets(t, "widgets"))
	marker := filepath.Join(dir, ".apphost-output")
	check(t, os.WriteFile(marker, []byte("format: 2\n"), 0o644))
	fails(t, h.write(), dir, "format")
	check(t, os.Remove(marker))
	fails(t, h.write(), dir, "was not written by publish")
	equal(t, "files left in a folder that is not ours", len(readFolder(t, dir)), len(first)-1)
}
