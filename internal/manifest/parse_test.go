package manifest_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

const clean = `apiVersion: v1
kind: ConfigMap
metadata:
  name: é
  labels: {a: b}
  annotations: {a: b}
data:
  day: 2001-02-03
  text: |
    two
    lines
immutable: true
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := manifest.Parse([]byte(clean), "f")
	testenv.Must(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testenv.Must(t, err)
	asJSON, err := want[0].MarshalJSON()
	testenv.Must(t, err)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":             "\uFEFF" + clean,
		"UTF-16":          utf16,
		"empty documents": "# a comment\n---\n---\n" + clean + "---\n# another\n...\n",
		"JSON":            "\uFEFF\t" + string(asJSON),
		"List":            `{"apiVersion":"v1","kind":"List","items":[` + string(asJSON) + `]}`,
		"anchors":         strings.NewReplacer("labels: ", "labels: &l ", "annotations: {a: b}", "annotations: {<<: *l}").Replace(clean),
		"YAML 1.1":        strings.Replace(clean, "true", "yes", 1),
	} {
		got, err := manifest.Parse([]byte(text), "f")
		if err != nil || len(got) != 1 || !reflect.DeepEqual(got[0].Object, want[0].Object) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8))
	}
	for text, want := range map[string]string{
		clean + "---\na: b\n c: d\n":   "f:15: broken YAML",
		clean + "---\nkind: Secret\n":  "f:14: not a Kubernetes object: it needs a text value for apiVersion",
		clean + "kind: Secret\n":       `f:13: the key "kind" is set twice`,
		"name: {{ .Values.name }}\n":   "f:1: broken YAML",
		"a: &a [*a]\n":                 "f:1: nested deeper than the limit",
		"a: " + nested(300, "[", "]"):  "f:1: nested deeper than the limit",
		nested(300, `{"a":`, "}") + "": "f:1: nested deeper than the limit",
		bomb:                           "aliases expand past the limit",
	} {
		_, err := manifest.Parse([]byte(text), "f")
		testenv.ErrorContains(t, err, want)
	}
}

func nested(depth int, open, end string) string {
	return strings.Repeat(open, depth) + "1" + strings.Repeat(end, depth)
}
