package yamlgen_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

var fragments = []string{
	"{{", "}}", "{", "}", "{{-", "-}}", "{{/*", "<no value>", "<no", " value>", "\n", "\n", "\n", "\r", "\t", " ", " ", "---", "...",
	"a", "b", "word", "y", "No", "null", "~", "0", "0x1F", "1e3", ".5", ".inf", "1_000", "2020-01-02", "1:30", "-", "--a", ":", "#", "|", ">", "*", "&", "!", "%", "@", "`",
	"'", `"`, `\`, "[", "]", ",", "?", "=", "<<", "/", "é", "😀", "\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffd",
}

func text(r *rand.Rand) string {
	var s strings.Builder
	for range r.IntN(7) {
		s.WriteString(fragments[r.IntN(len(fragments))])
	}
	return s.String()
}

func node(r *rand.Rand, depth int) any {
	switch n := r.IntN(10); {
	case n < 2 && depth > 0:
		mapping := map[string]any{}
		for range r.IntN(5) {
			mapping[text(r)] = node(r, depth-1)
		}
		return mapping
	case n < 4 && depth > 0:
		list := []any{}
		for range r.IntN(5) {
			list = append(list, node(r, depth-1))
		}
		return list
	case n == 4:
		return []any{nil, true, int64(-3), int64(1) << 62, 0.5, 1e21, 1e-7}[r.IntN(7)]
	}
	return text(r)
}

func TestAnyObjectComesBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		// The last field ends the document, where Helm trims.
		list := []any{node(r, 4), node(r, 4), node(r, 4), text(r) + "\n" + text(r)}
		object := map[string]any{"apiVersion": "v1", "kind": "Thing", "spec": list}
		want, err := json.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		fromFile := map[string]any{"apiVersion": "v1", "kind": "Thing", "spec": yamlgen.Block(`.Files.Get "list" | trim`)}
		for way, text := range map[string]string{
			"as YAML":       string(yamlgen.Plain(object)),
			"as a template": render(t, yamlgen.Template(object, "true"), nil),
			"from a file":   render(t, yamlgen.Template(fromFile, ""), yamlgen.Plain(list)),
		} {
			if got, err := yaml.YAMLToJSON([]byte(text)); err != nil || string(got) != string(want) {
				t.Fatalf("%s: got %s (%v)\nwant %s\nfrom:\n%s", way, got, err, want, text)
			}
		}
	}
}

func TestNodesAreCode(t *testing.T) {
	template := yamlgen.Template(map[string]any{
		"host": "{{ a }}." + yamlgen.ReleaseNamespace + ".svc",
		"list": []any{
			map[string]any{"a": yamlgen.Optional{If: "false", Value: 1}, "b": yamlgen.Expr("add 1 1")},
			yamlgen.Optional{If: "false", Value: "gone"},
			yamlgen.Block("toYaml (list 3 4)"),
		},
	}, "")
	got, err := yaml.YAMLToJSON([]byte(render(t, template, nil)))
	if want := `{"host":"{{ a }}.there.svc","list":[{"b":2},3,4]}`; err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func render(t *testing.T, template, file []byte) string {
	t.Helper()
	release, err := helm.Render(helm.Chart{
		"Chart.yaml": []byte("{apiVersion: v2, name: test, version: 1.0.0}"), "templates/a.yaml": template, "list": file,
	}, "release", "there", nil)
	if err != nil {
		t.Fatalf("%v\nin:\n%s%s", err, template, file)
	}
	return release.Manifest
}
