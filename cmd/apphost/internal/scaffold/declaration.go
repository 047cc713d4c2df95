package scaffold

import (
	"bytes"
	_ "embed"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/operatorhost/operatorhost/internal/declare"
)

//go:embed main.go.tmpl
var mainTemplate string

// Code is a Go expression. Users' text gets into one only through Text.
type Code string

// Text returns a string literal for each value.
func Text(values ...string) []Code {
	var literals []Code
	for _, value := range values {
		literals = append(literals, Code(strconv.Quote(value)))
	}
	return literals
}

// Call returns the call of a function.
func Call(function string, args ...Code) Code {
	var texts []string
	for _, arg := range args {
		texts = append(texts, string(arg))
	}
	return Code(function + "(" + strings.Join(texts, ", ") + ")")
}

// Environment is a variable of the new AppHost.
type Environment struct {
	Comment        string
	Variable, Code Code
}

// Declaration is what a new AppHost declares.
type Declaration struct {
	// Name is the operator's.
	Name         string
	Environments []Environment
	// Settings, Run and Publish are calls of the operator's methods.
	Settings     []Code
	Run, Publish Code
}

// libraryPackages are those that a declaration may use.
var libraryPackages = []string{"apphost", "environments", "environments/embedded", "environments/k3s", "environments/kind", "publish", "runmode"}

// source returns main.go, given the path that leads from its folder to the project.
func (d Declaration) source(project string) ([]byte, error) {
	withoutImports, err := d.render(project, nil)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), "main.go", withoutImports, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var names []string
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok {
			names = append(names, name.Name)
		}
	}
	var imports []string
	for _, pkg := range libraryPackages {
		if slices.Contains(names, path.Base(pkg)) {
			imports = append(imports, declare.Module+"/"+pkg)
		}
	}
	return d.render(project, imports)
}

func (d Declaration) render(project string, imports []string) ([]byte, error) {
	var text bytes.Buffer
	main := template.Must(template.New("main.go").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(mainTemplate))
	err := main.Execute(&text, struct {
		Declaration
		Project string
		Imports []string
	}{d, project, imports})
	if err != nil {
		return nil, err
	}
	return format.Source(text.Bytes())
}
