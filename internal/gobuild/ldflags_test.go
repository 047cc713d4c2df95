package gobuild

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestLDFlagsAreAddedToThoseOfGOFLAGS(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module a.test\n", "main.go": "package main\n\nvar a, b string\n\nfunc main() { print(a, b) }\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	spec := Spec{
		Dir: dir, Output: filepath.Join(dir, "a.exe"), LDFlags: []string{"-X main.b=own"},
		Env: []string{"GOFLAGS=" + os.Getenv("GOFLAGS") + " '-ldflags=-X main.a=inherited -X main.b=replaced'"},
	}
	if err := Build(t.Context(), spec); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(spec.Output).CombinedOutput(); string(out) != "inheritedown" {
		t.Errorf("it printed %q: %v", out, err)
	}
}
