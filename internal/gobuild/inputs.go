package gobuild

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// listed is what Inputs asks of go list.
type listed struct {
	ImportPath, Dir                  string
	Module                           *listedModule
	EmbedPatterns, EmbedFiles        []string
	CFiles, CXXFiles, HFiles, SFiles []string
}

type listedModule struct {
	Path, Dir string
	Main      bool
	Replace   *struct{ Version string }
}

// editable tells the user's own modules from those in the module cache or a vendor folder.
func (m *listedModule) editable() bool {
	return m != nil && m.Dir != "" && (m.Main || m.Replace != nil && m.Replace.Version == "")
}

type pathSet map[string]bool

func (s pathSet) add(dir string, names ...string) {
	for _, name := range names {
		s[filepath.Join(dir, filepath.FromSlash(name))] = true
	}
}

// Inputs returns what a build reads and the user may edit: the folders of its
// packages, module files, embedded files, and patterns such as assets/* for
// files that would be embedded. Some may not exist yet. The code need not
// compile, and if even the module files are broken, they are returned with the error.
func Inputs(ctx context.Context, spec Spec) ([]string, error) {
	inputs := pathSet{spec.Dir: true}
	if root := ModuleRoot(spec.Dir); root != "" {
		inputs.add(root, "go.mod", "go.sum")
		if exists(filepath.Join(root, "vendor")) {
			inputs.add(root, "vendor/modules.txt")
		}
	}
	if work := spec.WorkFile(); work != "" {
		inputs[work] = true
	}
	packages, err := spec.list(ctx)
	modules := map[string]string{}
	for _, p := range packages {
		if !p.Module.editable() || p.Dir == "" {
			continue
		}
		modules[p.Module.Path] = p.Module.Dir
		inputs[p.Dir] = true
		inputs.add(p.Module.Dir, "go.mod", "go.sum")
		inputs.add(p.Dir, slices.Concat(p.EmbedFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles)...)
		for _, pattern := range p.EmbedPatterns {
			inputs.addEmbedded(p.Dir, strings.TrimPrefix(pattern, "all:"))
		}
	}
	// An import is often written before its package.
	for _, p := range packages {
		for module, dir := range modules {
			if rest, inside := strings.CutPrefix(p.ImportPath, module+"/"); inside && p.Module == nil {
				inputs.add(dir, rest)
			}
		}
	}
	return slices.Sorted(maps.Keys(inputs)), err
}

func (s Spec) list(ctx context.Context) ([]listed, error) {
	out, err := s.run(ctx, "list", slices.Concat(s.Flags, []string{"-e", "-deps", "-buildvcs=false",
		"-json=ImportPath,Dir,Module,EmbedPatterns,EmbedFiles,CFiles,CXXFiles,HFiles,SFiles", "."})...)
	if err != nil {
		return nil, err
	}
	var packages []listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the output of go list in %s: %w", s.Dir, err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// addEmbedded adds the places where a new file would match an embed pattern.
func (s pathSet) addEmbedded(dir, pattern string) {
	if !fs.ValidPath(pattern) {
		return
	}
	tree := os.DirFS(dir)
	s.add(dir, pattern)
	parents, _ := fs.Glob(tree, path.Dir(pattern))
	for _, parent := range parents {
		s.add(dir, path.Join(parent, path.Base(pattern)))
	}
	matches, _ := fs.Glob(tree, pattern)
	for _, match := range matches {
		_ = fs.WalkDir(tree, match, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				if name != match && strings.HasPrefix(entry.Name(), ".") {
					return fs.SkipDir
				}
				s.add(dir, name, name+"/*")
			}
			return nil
		})
	}
}

// WorkFile returns the go.work that applies to the build, or "".
func (s Spec) WorkFile() string {
	switch work := s.getenv("GOWORK"); work {
	case "off":
		return ""
	case "", "auto":
		if dir := findUp(s.Dir, "go.work"); dir != "" {
			return filepath.Join(dir, "go.work")
		}
		return ""
	default:
		return work
	}
}

func (s Spec) getenv(name string) string {
	for _, entry := range slices.Backward(s.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return os.Getenv(name)
}
