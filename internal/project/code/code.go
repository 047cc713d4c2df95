// Package code reads what a program's own source shows of its needs: the texts that it names, and the fields of its settings.
package code

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/gobuild"
)

// Facts are those of a main package, and of the packages of its module that it imports. Its zero value has none.
type Facts struct {
	root  string
	files []*file
}

type file struct {
	path     string
	modified time.Time
	imports  []string
	// texts has the line of each string literal, and of each variable that a struct tag names.
	texts   map[string]int
	structs map[string][]field
}

// Reader parses only the files that have changed since its last Read. Its zero value is ready for use.
type Reader struct{ files map[string]*file }

// Read passes over what does not parse, which the build reports.
func (r *Reader) Read(main string) Facts {
	facts, module := Facts{root: gobuild.ModuleRoot(main)}, gobuild.ModulePath(main)
	earlier := r.files
	r.files = map[string]*file{}
	for dirs, next := []string{main}, 0; next < len(dirs); next++ {
		for _, path := range gobuild.SourceFiles(dirs[next]) {
			info, err := os.Stat(path)
			if err != nil || strings.HasPrefix(info.Name(), "zz_generated") {
				continue
			}
			f := earlier[path]
			if f == nil || !f.modified.Equal(info.ModTime()) {
				f = parse(path)
				f.modified = info.ModTime()
			}
			r.files[path], facts.files = f, append(facts.files, f)
			for _, imported := range f.imports {
				rel, own := strings.CutPrefix(imported+"/", module+"/")
				if dir := filepath.Join(facts.root, rel); own && !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	return facts
}

// longestText leaves out embedded documents.
const longestText = 200

func parse(path string) *file {
	f := &file{path: path, texts: map[string]int{}, structs: map[string][]field{}}
	positions := token.NewFileSet()
	parsed, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return f
	}
	ast.Inspect(parsed, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			f.imports = append(f.imports, unquote(node.Path))
			return false
		case *ast.TypeSpec:
			if fields, ok := node.Type.(*ast.StructType); ok {
				f.structs[node.Name.Name] = fieldsOf(fields)
			}
		case *ast.Field:
			for _, key := range []string{"env", "envconfig"} {
				if name, _, _ := strings.Cut(reflect.StructTag(unquote(node.Tag)).Get(key), ","); name != "" {
					f.texts[name] = positions.Position(node.Pos()).Line
				}
			}
		case *ast.BasicLit:
			if text := unquote(node); text != "" && len(text) <= longestText && f.texts[text] == 0 {
				f.texts[text] = positions.Position(node.Pos()).Line
			}
		}
		return true
	})
	return f
}

func unquote(literal *ast.BasicLit) string {
	if literal == nil || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value)
	return text
}

// Where returns the file and line of the first text that passes a test, or "".
func (f Facts) Where(test func(text string) bool) string {
	for _, file := range f.files {
		first := 0
		for text, line := range file.texts {
			if (first == 0 || line < first) && test(text) {
				first = line
			}
		}
		if first > 0 {
			return f.relative(file) + ":" + strconv.Itoa(first)
		}
	}
	return ""
}

// Names returns where the source has exactly this text, or "".
func (f Facts) Names(text string) string {
	return f.Where(func(other string) bool { return other == text })
}

// Imports returns the first file that imports a package whose path passes a test, or "".
func (f Facts) Imports(test func(path string) bool) string {
	for _, file := range f.files {
		if slices.ContainsFunc(file.imports, test) {
			return f.relative(file)
		}
	}
	return ""
}

func (f Facts) relative(of *file) string {
	rel, _ := filepath.Rel(f.root, of.path)
	return filepath.ToSlash(rel)
}

var variableName = regexp.MustCompile(`^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`)

// Variables returns the texts that are spelt like environment variables.
func (f Facts) Variables() []string {
	found := map[string]bool{}
	for _, file := range f.files {
		for text := range file.texts {
			if strings.Contains(text, "_") && variableName.MatchString(text) {
				found[text] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
