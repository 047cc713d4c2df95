// Cross type-checks the module in the current folder, tests too, for each
// GOOS/GOARCH that it is given. Of dependencies it reads only the declarations,
// which takes seconds where compiling them takes many minutes.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	code := 0
	for _, target := range os.Args[1:] {
		problems, err := check(target)
		if err != nil {
			problems = []string{err.Error()}
		}
		for _, problem := range problems {
			fmt.Fprintf(os.Stderr, "%s: %s\n", target, problem)
			code = 1
		}
	}
	os.Exit(code)
}

func check(target string) ([]string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	ours := func(file string) bool { return strings.HasPrefix(file, dir+string(filepath.Separator)) }
	goos, goarch, _ := strings.Cut(target, "/")
	roots, err := packages.Load(&packages.Config{
		Mode:  packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedTypesSizes,
		Env:   append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"),
		Tests: true,
		ParseFile: func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
			if file != nil && !ours(name) {
				dropBodies(file)
			}
			return file, err
		},
	}, "./...")
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(roots, func(p *packages.Package) bool { return slices.ContainsFunc(p.GoFiles, ours) }) {
		return nil, fmt.Errorf("there are no packages under %s", dir)
	}
	problems := map[string]bool{}
	packages.Visit(roots, nil, func(p *packages.Package) {
		for _, problem := range p.Errors {
			// Without its bodies, a dependency has type errors such as unused imports.
			if problem.Kind != packages.TypeError || slices.ContainsFunc(p.GoFiles, ours) {
				problems[problem.Error()] = true
			}
		}
	})
	return slices.Sorted(maps.Keys(problems)), nil
}

func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}
