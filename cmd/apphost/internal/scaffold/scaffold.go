// Package scaffold writes a new AppHost, and keeps the library's source beside it.
package scaffold

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/operatorhost/operatorhost"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/hostfiles"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// OperatorName makes a valid name of a folder's.
func OperatorName(dir string) string {
	const longest = 53
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-"), "-")
	if name == "" {
		return "operator"
	}
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

// Write creates an AppHost in dir for the operator in project. Both paths are absolute. It overwrites nothing.
func Write(dir, project string, d Declaration) error {
	if gobuild.ProgramIn(project) == gobuild.AppHostProgram {
		return fmt.Errorf("%s is an AppHost already: run init in an operator's folder", project)
	}
	if info, err := os.Stat(project); err != nil || !info.IsDir() || gobuild.ModuleRoot(project) == "" {
		return fmt.Errorf("%s is not a Go project: run init in the operator's folder, or name that with --project", project)
	}
	files, err := render(dir, project, d)
	if err != nil {
		return err
	}
	existing := gobuild.SourceFiles(dir)
	for name := range files {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			existing = append(existing, filepath.Join(dir, name))
		}
	}
	if len(existing) > 0 {
		return fmt.Errorf("%s already exists, and nothing was written: remove it, or name another folder with --apphost", existing[0])
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func render(dir, project string, d Declaration) (map[string][]byte, error) {
	relative, err := filepath.Rel(dir, project)
	if err != nil {
		return nil, err
	}
	main, err := d.source(filepath.ToSlash(relative))
	if err != nil {
		return nil, err
	}
	mod, err := goMod(modulePath(project))
	if err != nil {
		return nil, err
	}
	sum, err := fs.ReadFile(operatorhost.Source(), "go.sum")
	return map[string][]byte{"main.go": main, "go.mod": mod, "go.sum": sum}, err
}

// modulePath is the AppHost's own, since the names of what it creates in a cloud come from it.
func modulePath(project string) string {
	root := gobuild.ModuleRoot(project)
	inside, _ := filepath.Rel(root, project)
	name := path.Join(gobuild.ModulePath(root), filepath.ToSlash(inside), "apphost")
	host, _, _ := strings.Cut(name, "/")
	// Anybody's module may be called "operator", and a folder may have a name that no module can.
	if !strings.Contains(host, ".") || module.CheckImportPath(name) != nil {
		return OperatorName(project) + "-apphost-" + strings.ToLower(rand.Text()[:8])
	}
	return name
}

// goMod requires all that the library does, so that it builds even where "go mod tidy" cannot run.
func goMod(name string) ([]byte, error) {
	data, err := fs.ReadFile(operatorhost.Source(), "go.mod")
	if err != nil {
		return nil, err
	}
	library, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "module %s\n\ngo %s\n\nrequire %s v0.0.0\n\n", name, library.Go.Version, declare.Module)
	fmt.Fprintf(&text, "// The apphost program unpacks the library there whenever it builds this AppHost.\nreplace %s => %s\n\nrequire (\n",
		declare.Module, hostfiles.LibraryPath)
	var lines []string
	for _, r := range library.Require {
		lines = append(lines, fmt.Sprintf("\t%s %s // indirect\n", r.Mod.Path, r.Mod.Version))
	}
	slices.Sort(lines)
	return []byte(text.String() + strings.Join(lines, "") + ")\n"), nil
}
