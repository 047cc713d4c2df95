package gobuild

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompilerPathsAreRelativeToTheUser(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":              "module example.test/m\n\ngo 1.26\n",
		"cmd/op/main.go":      "package main\n\nimport _ \"example.test/m/internal/lib\"\n\nfunc main() {}\n",
		"internal/lib/a b.go": "package lib\n\nvar x = missing\n",
		"internal/lib/c.go":   "package lib\n\nvar x int\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for here, folder := range map[string]string{".": "internal/lib/", "internal/lib": "", "cmd": "../internal/lib/"} {
		t.Chdir(filepath.Join(root, here))
		err := Build(t.Context(), Spec{Dir: filepath.Join(root, "cmd", "op"), Output: filepath.Join(root, "out"), Scratch: t.TempDir()})
		for _, want := range []string{"\n" + folder + "a b.go:3:9: undefined", "\t" + folder + "a b.go:3:5: other declaration"} {
			if err == nil || !strings.Contains(err.Error(), filepath.FromSlash(want)) {
				t.Errorf("in %s, %q is missing from: %v", here, want, err)
			}
		}
	}
}
