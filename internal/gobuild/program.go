package gobuild

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/declare"
)

// Program says what a folder's Go files make.
type Program int

// The kinds of folder.
const (
	NoProgram Program = iota
	PlainProgram
	// AppHostProgram is a main package that imports the apphost package.
	AppHostProgram
)

// ProgramIn looks at package clauses and imports only, so code that does not compile is still recognised.
func ProgramIn(dir string) Program {
	found := NoProgram
	for _, path := range SourceFiles(dir) {
		file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly|parser.ParseComments)
		if file == nil || file.Name == nil || file.Name.Name != "main" {
			continue
		}
		ignored := false
		for _, group := range file.Comments {
			for _, c := range group.List {
				ignored = ignored || c.Text == "//go:build ignore" || c.Text == "//go:build tools" || c.Text == "//go:build mage"
			}
		}
		if ignored {
			continue
		}
		found = PlainProgram
		for _, spec := range file.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); imported == declare.Module+"/apphost" {
				return AppHostProgram
			}
		}
	}
	return found
}

// FindAppHost returns dir or its apphost folder, whichever holds an AppHost, or "".
func FindAppHost(dir string) string {
	for _, place := range []string{dir, filepath.Join(dir, "apphost")} {
		if ProgramIn(place) == AppHostProgram {
			return place
		}
	}
	return ""
}

// SourceFiles lists the Go files in a folder, without tests.
func SourceFiles(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && IsSource(entry.Name()) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// IsSource reports whether a build would read a file of this name as Go code.
func IsSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") &&
		!strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "_")
}
