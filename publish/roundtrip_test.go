package publish_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/publish"
)

// awkward pieces trouble Go templates, YAML, or Helm's splitting of documents.
var awkward = []string{
	"{{ .Values.x }}", "{{-", "-}}", "}}", "{", "{{/*", "`", `"`, "'", `\`, `\n`, "%s", "%!", "$x", "$(A)", "<no value>", "<", "&a", "*a", "!!int",
	"\n", "\n\n", "\r\n", "\r", "\t", " ", "  ", "\n---\n", "---", "...", "# c", " #", ": ", "- ", "? ", "|", ">", "[", ",", "@", "=", "<<",
	"true", "No", "y", "null", "~", "007", "0x1F", "1e3", "1_000", "1.10", "12:30", ".inf", "2001-02-03", "",
	"é", "😀", "\u0085", "\u2028", "\u00a0", "\ufeff", "\x1b", "\x00", "\x7f", "word", strings.Repeat("long ", 30),
}

type generator struct{ *rand.Rand }

func (g generator) text() string {
	var text strings.Builder
	for range 1 + g.IntN(4) {
		text.WriteString(awkward[g.IntN(len(awkward))])
	}
	return text.String()
}

func (g generator) texts() []any {
	list := make([]any, 1+g.IntN(3))
	for i := range list {
		list[i] = g.text()
	}
	return list
}

func (g generator) pairs() values {
	keys := []string{"a", "true", "1", "n", "null", "a.b/c", "0.5"}
	return values{keys[g.IntN(len(keys))]: g.text(), keys[g.IntN(len(keys))]: g.text()}
}

// shape is any JSON value.
func (g generator) shape(depth int) any {
	kinds := 6
	if depth > 0 {
		kinds = 10
	}
	switch g.IntN(kinds) {
	case 0:
		return []any{0, -1, 1 << 40, 1<<62 + 1, 0.5, 1e-7, 1e30}[g.IntN(7)]
	case 1:
		return []any{true, false, nil}[g.IntN(3)]
	case 2:
		return []any{values{}, []any{}}[g.IntN(2)]
	case 6, 7:
		return []any{g.shape(depth - 1), g.shape(depth - 1)}
	case 8, 9:
		return values{g.text(): g.shape(depth - 1), g.text(): g.shape(depth - 1)}
	}
	return g.text()
}

func (g generator) manifests() []values {
	object := func(apiVersion, kind, name string, namespaced bool, fields values) values {
		metadata := values{"name": name, "annotations": g.pairs()}
		if namespaced {
			metadata["namespace"] = "there"
		}
		fields["apiVersion"], fields["kind"], fields["metadata"] = apiVersion, kind, metadata
		return fields
	}
	container := func(name string) values {
		return values{"name": name, "image": name + ":1.10", "args": g.texts(), "env": []any{
			values{"name": "A", "value": g.text() + "."},
			values{"name": "POD_NAMESPACE", "value": "fixed"},
		}}
	}
	containers := []any{container("manager"), container("sidecar")}[:1+g.IntN(2)]
	g.Shuffle(len(containers), func(i, j int) { containers[i], containers[j] = containers[j], containers[i] })
	pod := values{
		"serviceAccountName": "account", "containers": containers,
		"initContainers": []any{container("init")},
		"nodeSelector":   g.pairs(),
		"tolerations":    []any{values{"key": "k", "value": g.text() + "."}},
		"volumes":        []any{values{"name": "v", "hostPath": values{"path": "/" + g.text()}}},
	}
	for _, key := range []string{"initContainers", "nodeSelector", "tolerations", "volumes"} {
		if g.IntN(2) == 0 {
			delete(pod, key)
		}
	}
	return []values{
		object("v1", "ServiceAccount", "account", true, values{}),
		object("v1", "ConfigMap", "config", true, values{"data": g.pairs()}),
		object("other.test/v1", "Thing", "thing", true, values{"spec": values{"x": g.shape(4)}}),
		object("rbac.authorization.k8s.io/v1", "ClusterRole", "role", false, values{
			"rules": []any{values{"apiGroups": g.texts(), "resources": g.texts(), "verbs": g.texts()}},
		}),
		object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "gadgets.a.test", false, values{"spec": values{
			"group": "a.test", "scope": "Namespaced", "names": values{"kind": "Gadget", "plural": "gadgets"},
			"versions": []any{values{"name": "v1", "served": true, "storage": true, "schema": values{"openAPIV3Schema": values{
				"type": "object", "description": g.text(), "properties": values{
					"any":  values{"x-kubernetes-preserve-unknown-fields": true, "default": values{"x": g.shape(3)}},
					"text": values{"type": "string", "pattern": regexp.QuoteMeta(g.text())},
				},
			}}}},
		}}),
		object("apps/v1", "Deployment", "controller", true, values{"spec": values{
			"replicas": g.IntN(3), "selector": values{"matchLabels": values{"app": "1"}},
			"template": values{"metadata": values{"labels": values{"app": "1"}, "annotations": g.pairs()}, "spec": pod},
		}}),
	}
}

func TestRenderingGivesAwkwardManifestsBack(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		input := string(must(json.Marshal(values{
			"apiVersion": "v1", "kind": "List", "items": generator{rand.New(rand.NewPCG(seed, 0))}.manifests(),
		}))(t))
		h := newHost(t)
		h.add("op", input, offline("prod"), publish.KeepServiceAccount())
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h.t = t
			equal(t, "the objects", render(t, h.publish("prod"), values{"crds": values{"keep": false}}), parse(t, input))
		})
		if t.Failed() {
			return
		}
	}
}
