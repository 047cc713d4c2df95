package imagename

import (
	"strings"
	"testing"
)

func TestCheckPrefix(t *testing.T) {
	for prefix, valid := range map[string]bool{
		"registry.test": true, "registry.test/team/": true, "localhost:5000": true, "localhost/a/b": true,
		"": false, "team": false, "team/sub": false, "https://registry.test": false, "registry.test/Team": false, "registry.test/team:v1": false,
	} {
		if err := CheckPrefix(prefix); (err == nil) != valid {
			t.Errorf("%q: got %v, want valid to be %t", prefix, err, valid)
		}
	}
}

func TestParse(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for text, want := range map[string]Image{
		"operator":                       {Repository: "operator"},
		"registry.test:5000/op":          {Repository: "registry.test:5000/op"},
		"registry.test:5000/op:1.10":     {Repository: "registry.test:5000/op", Tag: "1.10"},
		"registry.test/op:v1@" + digest:  {Repository: "registry.test/op", Tag: "v1", Digest: digest},
		"registry.test/op@sha256:broken": {},
		"two words":                      {},
	} {
		got, err := Parse(text)
		if got != want || (err != nil) != (want == Image{}) || err == nil && got.String() != text {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}
