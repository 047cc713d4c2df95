package gobuild

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestInputs(t *testing.T) {
	root := filepath.Join(t.TempDir(), "my code")
	write := func(name, text string) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range map[string]string{
		"go.work":   "go 1.26\nuse ./op\nuse ./api\n",
		"op/go.mod": "module a.test/op\ngo 1.26\nrequire a.test/lib v0.0.0\nreplace a.test/lib => ../lib\n",
		"op/cmd/main.go": `package main
import ("embed"; "fmt"; _ "a.test/api"; _ "a.test/lib/x"; _ "a.test/op/unwritten")
//go:embed assets *.txt
var files embed.FS
func main() { this does not compile`,
		"op/cmd/tagged.go":         "//go:build extra\n\npackage main\nimport _ \"a.test/op/extra\"",
		"op/cmd/a.txt":             "",
		"op/cmd/assets/sub/b.html": "",
		"op/extra/a.go":            "package extra",
		"op/unused/a.go":           "package unused",
		"api/go.mod":               "module a.test/api\ngo 1.26\n",
		"api/a.go":                 "package api",
		"lib/go.mod":               "module a.test/lib\ngo 1.26\n",
		"lib/x/a.go":               "package x",
	} {
		write(name, text)
	}
	check := func(wantError bool, names ...string) {
		t.Helper()
		got, err := Inputs(t.Context(), Spec{Dir: filepath.Join(root, "op", "cmd"), Tags: []string{"extra"}, Env: []string{"GOWORK=auto", "GOPROXY=off"}})
		for i := range names {
			names[i] = filepath.Join(root, names[i])
		}
		slices.Sort(names)
		if (err != nil) != wantError || !slices.Equal(got, names) {
			t.Errorf("got %q and error %v, want %q", got, err, names)
		}
	}
	check(false, "go.work", "api", "api/go.mod", "api/go.sum", "lib/x", "lib/go.mod", "lib/go.sum", "op/go.mod", "op/go.sum",
		"op/cmd", "op/extra", "op/unwritten", "op/cmd/a.txt", "op/cmd/*.txt",
		"op/cmd/assets", "op/cmd/assets/*", "op/cmd/assets/sub", "op/cmd/assets/sub/*", "op/cmd/assets/sub/b.html")
	write("op/go.mod", "broken (")
	check(true, "go.work", "op/cmd", "op/go.mod", "op/go.sum")
}
