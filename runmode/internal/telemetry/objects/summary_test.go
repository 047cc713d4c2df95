package objects

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestTheToneOfAnObject(t *testing.T) {
	for status, want := range map[string]Tone{
		`{"conditions":[{"type":"Ready","status":"True"},{"type":"Degraded","status":"False"},{"type":"Paused","status":"False"}]}`: "",
		`{"conditions":[{"type":"Ready","status":"True"},{"type":"Degraded","status":"True"}]}`:                                     Bad,
		`{"conditions":[{"type":"Ready","status":"False","observedGeneration":1}]}`:                                                 Bad,
		`{"conditions":[{"type":"Ready","status":"True"}],"observedGeneration":1}`:                                                  Warn,
		`{"conditions":[{"type":"Ready","status":"Unknown"}]}`:                                                                      Warn,
		`{"phase":"Failed"}`:  Bad,
		`{"phase":"Running"}`: "",
		`{"conditions":"no"}`: "",
		`"text"`:              "",
	} {
		var o unstructured.Unstructured
		if err := o.UnmarshalJSON([]byte(`{"kind":"W","metadata":{"generation":2},"status":` + status + `}`)); err != nil {
			t.Fatal(err)
		}
		if got := newSummarizer(nil).summarize(&o).Tone; got != want {
			t.Errorf("%s is %q, want %q", status, got, want)
		}
	}
}
