package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/operatorhost/operatorhost/internal/declare"
)

// startDir is read before any test can change it. Under -trimpath, the paths of source files are no guide.
var startDir, _ = os.Getwd()

// Root returns the repository's folder.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && modfile.ModulePath(mod) == declare.Module {
			return dir
		}
	}
	t.Fatalf("%s is not inside the module %s", startDir, declare.Module)
	return ""
}
