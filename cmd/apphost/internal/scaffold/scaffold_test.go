package scaffold

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/operatorhost/operatorhost/internal/gobuild"
)

func TestProjectsInFoldersOfOneNameGetModulesOfTheirOwn(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"example.com/a", "example.com/b", "operator", "operator"} {
		project := filepath.Join(t.TempDir(), "operator")
		if err := os.CopyFS(project, fstest.MapFS{"go.mod": {Data: []byte("module " + name)}}); err != nil {
			t.Fatal(err)
		}
		dir := filepath.Join(project, "apphost")
		if err := Write(dir, project, Declaration{Name: "operator", Run: "RunWithKubernetes(nil)", Publish: "WithArgs()"}); err != nil {
			t.Fatal(err)
		}
		seen[gobuild.ModulePath(dir)] = true
	}
	if len(seen) != 4 || !seen["example.com/a/apphost"] {
		t.Errorf("the modules are %v", seen)
	}
}
