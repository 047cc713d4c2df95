package publish_test

import (
	"fmt"
	"testing"
)

func TestSyncOptionsJoinThoseOfTheManifests(t *testing.T) {
	const crd = `
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: parts.widgets.test, annotations: {argocd.argoproj.io/sync-options: Validate=false}}
spec:
  group: widgets.test
  names: {kind: Part, plural: parts}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`
	h := newHost(t)
	h.add("widgets", widgets(t, "widgets")+crd, offline("prod"))
	files := h.publish("prod")
	for keep, want := range map[bool]string{true: "Validate=false,Prune=false,ServerSideApply=true", false: "Validate=false"} {
		rendered := render(t, files, values{"crds": values{"keep": keep}})
		got := rendered.at("CustomResourceDefinition parts.widgets.test", "metadata.annotations")
		equal(t, "the options", got[0].(values)["argocd.argoproj.io/sync-options"], any(want))
	}
}

func TestPlainYAMLHasOnlyHooksOfAnInstall(t *testing.T) {
	text := widgets(t, "widgets")
	for name, events := range map[string]string{"setup": "pre-upgrade, pre-install", "cleanup": "pre-delete"} {
		text += fmt.Sprintf("\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, annotations: {helm.sh/hook: %q}}\n", name, events)
	}
	h := newHost(t)
	h.add("widgets", text, nil)
	got := h.kustomize("widgets")
	equal(t, "the hooks", []bool{got["ConfigMap setup"] != nil, got["ConfigMap cleanup"] != nil}, []bool{true, false})
	mentions(t, h.notes.String(), "cleanup is a Helm hook")
}
