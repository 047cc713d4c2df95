package gobuild

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/operatorhost/operatorhost/internal/store"
)

// Hidden is the end of a go.mod in a state folder. controller-gen enters every module below a project, and then finds no package.
const Hidden = "\nignore ./\n"

// ModuleRoot returns the folder of the go.mod that dir belongs to, or "".
func ModuleRoot(dir string) string { return findUp(dir, "go.mod") }

// ModulePath returns the path of the module that dir belongs to, or "".
func ModulePath(dir string) string {
	root := ModuleRoot(dir)
	if root == "" {
		return ""
	}
	data, _ := os.ReadFile(filepath.Join(root, "go.mod"))
	return modfile.ModulePath(data)
}

// GoVersion returns the version of Go that the module in root asks for, such as "go1.26.0". For one that does not say, it is what the go command assumes.
func GoVersion(root string) string {
	data, _ := os.ReadFile(filepath.Join(root, "go.mod"))
	if file, err := modfile.ParseLax("go.mod", data, nil); err == nil && file.Go != nil {
		return "go" + file.Go.Version
	}
	return "go1.16"
}

func findUp(dir, name string) string {
	for {
		if exists(filepath.Join(dir, name)) {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// copying keeps one build from replacing the copy that another is completing.
var copying sync.Mutex

// moduleFlags lets a module that commits no go.sum build all the same: the go
// command completes a private copy of its module files.
func (s Spec) moduleFlags() ([]string, error) {
	root := ModuleRoot(s.Dir)
	if root == "" || s.Scratch == "" {
		return nil, nil
	}
	if !s.PrivateModule && (exists(filepath.Join(root, "go.sum")) || exists(filepath.Join(root, "vendor")) || s.WorkFile() != "") {
		return nil, nil
	}
	mod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(mod, []byte("require")) {
		return nil, nil
	}
	sum := sha256.Sum256(mod)
	private := filepath.Join(s.Scratch, "mod", fmt.Sprintf("%x.mod", sum[:8]))
	copying.Lock()
	defer copying.Unlock()
	if !exists(private) {
		if sums, err := os.ReadFile(filepath.Join(root, "go.sum")); err == nil {
			if err := store.WriteFile(strings.TrimSuffix(private, ".mod")+".sum", sums); err != nil {
				return nil, err
			}
		}
		if err := store.WriteFile(private, mod); err != nil {
			return nil, err
		}
	}
	return []string{"-modfile=" + private, "-mod=mod"}, nil
}

// ModuleDir downloads a module, at the version that the spec's module selects unless it has an @version, and returns its folder.
func ModuleDir(ctx context.Context, spec Spec, module string) (string, error) {
	listing, err := spec.run(ctx, "list", "-m", "-json", module)
	if err != nil {
		return "", fmt.Errorf("%w\nif the operator does not require %s, name a version, as in %[2]s@v1.2.3", err, module)
	}
	var found struct {
		Path, Version, Dir string
		Replace            *struct{ Path, Version string }
	}
	if err := json.Unmarshal(listing, &found); err != nil || found.Dir != "" {
		return found.Dir, err
	}
	if found.Replace != nil {
		found.Path, found.Version = found.Replace.Path, found.Replace.Version
	}
	// Outside any module, so that no go.sum is written to.
	if listing, err = Go(ctx, os.TempDir(), []string{"GOWORK=off", "GOFLAGS="}, "mod", "download", "-json", found.Path+"@"+found.Version); err != nil {
		return "", err
	}
	err = json.Unmarshal(listing, &found)
	return found.Dir, err
}
