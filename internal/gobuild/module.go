package gobuild

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/operatorhost/operatorhost/internal/state"
)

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
	if !s.PrivateModule && (exists(filepath.Join(root, "go.sum")) || exists(filepath.Join(root, "vendor")) || inWorkspace(root)) {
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
			if err := state.WriteFile(strings.TrimSuffix(private, ".mod")+".sum", sums); err != nil {
				return nil, err
			}
		}
		if err := state.WriteFile(private, mod); err != nil {
			return nil, err
		}
	}
	return []string{"-modfile=" + private, "-mod=mod"}, nil
}

func inWorkspace(dir string) bool {
	if work := os.Getenv("GOWORK"); work != "" && work != "auto" {
		return work != "off"
	}
	return findUp(dir, "go.work") != ""
}
