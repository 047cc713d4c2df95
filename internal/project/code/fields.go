package code

import (
	"go/ast"
	"maps"
	"path/filepath"
	"reflect"
	"strings"
)

// field is one of a struct's. Its key is empty if it is inlined, and its type if that is not a plain name.
type field struct{ key, typeName string }

func fieldsOf(s *ast.StructType) (fields []field) {
	for _, f := range s.Fields.List {
		key, _, _ := strings.Cut(reflect.StructTag(unquote(f.Tag)).Get("json"), ",")
		if key == "-" || (key == "" && len(f.Names) > 0) {
			continue
		}
		kind := f.Type
		if pointer, ok := kind.(*ast.StarExpr); ok {
			kind = pointer.X
		}
		found := field{key: key}
		if name, ok := kind.(*ast.Ident); ok {
			found.typeName = name.Name
		}
		fields = append(fields, found)
	}
	return fields
}

// maxDepth ends a type that holds itself.
const maxDepth = 6

// Fields returns the dotted paths of the fields of a kind, whose Go type is in a folder named after its version.
func (f Facts) Fields(version, kind string) []string {
	for _, file := range f.files {
		dir := filepath.Dir(file.path)
		if filepath.Base(dir) != version || file.structs[kind] == nil {
			continue
		}
		structs := map[string][]field{}
		for _, other := range f.files {
			if filepath.Dir(other.path) == dir {
				maps.Copy(structs, other.structs)
			}
		}
		return leaves(structs, kind, "", maxDepth)
	}
	return nil
}

func leaves(structs map[string][]field, typeName, prefix string, depth int) (paths []string) {
	for _, f := range structs[typeName] {
		path := strings.Trim(prefix+"."+f.key, ".")
		if structs[f.typeName] != nil && depth > 0 {
			paths = append(paths, leaves(structs, f.typeName, path, depth-1)...)
		} else if f.key != "" && f.typeName != "" {
			paths = append(paths, path)
		}
	}
	return paths
}
