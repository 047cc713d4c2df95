package program

import (
	gobuildctx "go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
)

// tree is a project's folder. Its methods take and return paths that are relative to it, with forward slashes.
type tree struct {
	fs.FS
	dir, name, module string
	tags              []string
}

func newTree(spec model.Source) tree {
	return tree{FS: os.DirFS(spec.Dir), dir: spec.Dir, name: spec.Name, module: gobuild.ModulePath(spec.Dir), tags: spec.Tags}
}

func (t tree) path(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

func (t tree) has(name string) bool {
	_, err := fs.Stat(t, name)
	return err == nil
}

// folderOf takes a package as the go command does: a folder, a file in it, or an import path.
func (t tree) folderOf(target string) string {
	if rel, inside := strings.CutPrefix(filepath.ToSlash(target)+"/", filepath.ToSlash(t.dir)+"/"); inside {
		target = rel
	}
	target = path.Clean(filepath.ToSlash(target))
	if strings.HasSuffix(target, ".go") {
		target = path.Dir(target)
	}
	if rel, inside := strings.CutPrefix(target+"/", t.module+"/"); inside && t.module != "" && !t.has(target) {
		return path.Clean(rel)
	}
	return target
}

// programName is what the go command calls a package's program.
func (t tree) programName(pkg string) string {
	if pkg != "." {
		return path.Base(pkg)
	}
	name := path.Base(t.module)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil {
		return path.Base(path.Dir(t.module))
	}
	return name
}

// isNamesake reports whether a package has the name of the operator or of its module.
func (t tree) isNamesake(pkg string) bool {
	return path.Base(pkg) == t.name || path.Base(pkg) == t.programName(".")
}

// isMain reports whether a build for Linux makes a program of a folder.
func (t tree) isMain(pkg string) bool {
	dir := t.path(pkg)
	context := gobuildctx.Default
	context.GOOS, context.BuildTags = "linux", t.tags
	for _, file := range gobuild.SourceFiles(dir) {
		if built, _ := context.MatchFile(dir, filepath.Base(file)); !built {
			continue
		}
		parsed, _ := parser.ParseFile(token.NewFileSet(), file, nil, parser.PackageClauseOnly)
		// A file that is being edited may not have come as far as its package clause.
		if parsed != nil && parsed.Name != nil && parsed.Name.Name != "" {
			return parsed.Name.Name == "main" && gobuild.ProgramIn(dir) == gobuild.PlainProgram
		}
	}
	return false
}

// sideFolders hold programs that serve the project's developers.
var sideFolders = []string{"hack", "tools", "scripts", "test", "tests", "e2e", "example", "examples", "samples", "docs", "doc", "contrib", "build"}

func isSide(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(sideFolders, part) })
}

func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return (part != "." && strings.HasPrefix(part, ".")) || strings.HasPrefix(part, "_") ||
			slices.Contains([]string{"vendor", "node_modules", "testdata"}, part)
	})
}

// candidates are the main packages of this module. Those in side folders count only if there is no other.
func (t tree) candidates() []string {
	var all []string
	_ = fs.WalkDir(t, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
		case name != "." && (isHidden(name) || (t.module != "" && t.has(path.Join(name, "go.mod")))):
			return fs.SkipDir
		case t.isMain(name):
			all = append(all, name)
		}
		return nil
	})
	if own := slices.DeleteFunc(slices.Clone(all), isSide); len(own) > 0 {
		return own
	}
	return all
}

// startsManager reports whether a package imports what only a controller's main package has use for.
func (t tree) startsManager(pkg string) bool {
	marks := []string{"sigs.k8s.io/controller-runtime", "sigs.k8s.io/controller-runtime/pkg/manager", "k8s.io/client-go/tools/leaderelection"}
	for _, file := range gobuild.SourceFiles(t.path(pkg)) {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			continue
		}
		for _, spec := range parsed.Imports {
			if slices.Contains(marks, strings.Trim(spec.Path.Value, `"`)) {
				return true
			}
		}
	}
	return false
}
