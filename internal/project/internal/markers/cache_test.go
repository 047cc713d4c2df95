package markers

import (
	"context"
	"os"
	"reflect"
	"testing"
)

func TestCacheAndNoMarkersNeedNoLoading(t *testing.T) {
	f := newFixture(t)
	first := f.generate()
	// With its context over, a call that ran the go command would fail.
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if again, err := Generate(over, f.Input); err != nil || !reflect.DeepEqual(first, again) {
		t.Errorf("the second call gave %+v, %v", again, err)
	}
	if err := os.Remove(first.Overlay); err != nil {
		t.Fatal(err)
	}
	if len(contents(f.generate().Overlay)) == 0 {
		t.Error("the overlay was not written again")
	}

	f.write("main.go", "package main\n\n// +kubebuilder:scaffold:imports\n")
	f.write("api/v1/types.go", "// +groupName=example.com\npackage v1\n")
	if out, err := Generate(over, f.Input); err != nil || !reflect.DeepEqual(out, Output{}) {
		t.Errorf("with no markers, got %+v, %v", out, err)
	}
}

func TestOnlyEditsThatMatterGenerateAgain(t *testing.T) {
	f := newFixture(t)
	f.write("units/size.go", "package units\n\ntype Size int32\n")
	f.edit("api/v1/types.go", "import ", "import \"example.com/op/units\"\nimport ")
	f.edit("api/v1/types.go", "// more fields", "Other units.Size `json:\"other\"`")
	f.generate()
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		name, file, from, to string
		matters              bool
	}{
		{"a function's body", "main.go", "// body", "println(1)", false},
		{"a declaration above the markers", "main.go", "var _", "const n = 1\n\nvar _", false},
		{"a marker", "main.go", "verbs=get", "verbs=list", true},
		{"markers in a block comment", "main.go", "// +kubebuilder:rbac", "/*\n// +kubebuilder:rbac", true},
		{"what a marker stands before", "main.go", "=v1\n\nfunc main", "=v1\ntype T int\nfunc main", true},
		{"a build constraint", "main.go", "package main", "//go:build never\n\npackage main", true},
		{"a description", "api/v1/types.go", "How big", "How large", true},
		{"an imported type with no marker", "units/size.go", "int32", "int64", true},
	} {
		before := string(contents(f.path(c.file)))
		f.edit(c.file, c.from, c.to)
		if _, err := Generate(over, f.Input); (err != nil) != c.matters {
			t.Errorf("after an edit to %s, generating without the go command gave %v", c.name, err)
		}
		f.write(c.file, before)
	}
}

func TestCachedWarningsFollowTheirLine(t *testing.T) {
	f := newFixture(t)
	f.edit("main.go", "// body", "// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get")
	f.expect(f.generate().Ignored[0].Place, "main.go:15")
	f.edit("main.go", "var _", "\nvar _")
	f.expect(f.generate().Ignored[0].Place, "main.go:16")
}
