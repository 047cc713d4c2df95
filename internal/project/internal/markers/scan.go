package markers

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/operatorhost/operatorhost/internal/gobuild"
)

// source is what can be told of a project without running the go command.
type source struct {
	// module is the path of the module that holds the project.
	module string
	// packages are those that have markers.
	packages        []sourcePackage
	usesKubebuilder bool
	// hash covers the Go files and the module's files.
	hash string
	// markerHash covers the markers and the module's files, and so outlasts most edits to a controller.
	markerHash string
}

type sourcePackage struct {
	importPath, dir string
	// generators are those that have a marker here. Sparing them the other
	// packages saves type-checking the controllers and all that they import.
	generators []string
}

var markerLine = regexp.MustCompile(`^//[ \t]*\+((?:kubebuilder|k8s):[a-zA-Z-]+|groupName)`)

var generatorOf = map[string]string{
	"groupName":                        "crd",
	"kubebuilder:object":               "object",
	"k8s:deepcopy-gen":                 "object",
	"kubebuilder:rbac":                 "rbac",
	"kubebuilder:webhook":              "webhook",
	"kubebuilder:webhookconfiguration": "webhook",
}

type scanner struct {
	source
	required        []string
	digest, markers hash.Hash
}

func scan(dir string) (*source, error) {
	root := gobuild.ModuleRoot(dir)
	if root == "" {
		return &source{}, nil
	}
	s := &scanner{digest: sha256.New(), markers: sha256.New()}
	for _, path := range []string{filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum"), gobuild.Spec{Dir: root}.WorkFile()} {
		fmt.Fprintln(io.MultiWriter(s.digest, s.markers), fingerprint(path))
	}
	mod, err := readModule(root)
	if err != nil {
		return nil, err
	}
	s.module = mod.Module.Mod.Path
	for _, require := range mod.Require {
		s.required = append(s.required, require.Mod.Path)
	}
	if err := s.walk(dir, path.Join(s.module, filepath.ToSlash(relative(root, dir)))); err != nil {
		return nil, err
	}
	s.hash, s.markerHash = fmt.Sprintf("%x", s.digest.Sum(nil)), fmt.Sprintf("%x", s.markers.Sum(nil))
	return &s.source, nil
}

func readModule(dir string) (*modfile.File, error) {
	name := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	mod, err := modfile.ParseLax(name, data, nil)
	if err == nil && mod.Module == nil {
		err = fmt.Errorf("%s has no module line", name)
	}
	return mod, err
}

func (s *scanner) walk(dir, importPath string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	pkg := sourcePackage{importPath: importPath, dir: dir}
	for _, entry := range entries {
		name, file := entry.Name(), filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && !hidden(name) && !slices.Contains([]string{"testdata", "vendor", "node_modules"}, name):
			if err := s.descend(file, path.Join(importPath, name)); err != nil && !os.IsPermission(err) {
				return err
			}
		case isSource(entry):
			data, err := os.ReadFile(file)
			if os.IsNotExist(err) {
				continue // an editor is replacing it
			} else if err != nil {
				return err
			}
			fmt.Fprintf(s.digest, "%s %d\n%s", file, len(data), data)
			s.findMarkers(&pkg, data)
			writeMarkers(s.markers, file, data)
		}
	}
	if len(pkg.generators) > 0 {
		s.packages = append(s.packages, pkg)
	}
	return nil
}

// descend enters another module only if the project requires it, as it does one
// that holds its API and does not one that holds its AppHost or its tools.
func (s *scanner) descend(dir, importPath string) error {
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err != nil {
		return s.walk(dir, importPath)
	}
	if mod, err := readModule(dir); err == nil && slices.Contains(s.required, mod.Module.Mod.Path) {
		return s.walk(dir, mod.Module.Mod.Path)
	}
	return nil
}

func (s *scanner) findMarkers(pkg *sourcePackage, data []byte) {
	for line := range bytes.Lines(bytes.TrimPrefix(data, byteOrderMark)) {
		match := markerLine.FindSubmatch(bytes.TrimLeft(line, " \t"))
		if match == nil {
			continue
		}
		marker := string(match[1])
		if strings.HasPrefix(marker, "kubebuilder:") && marker != "kubebuilder:scaffold" {
			s.usesKubebuilder = true
		}
		if generator := generatorOf[marker]; generator != "" && !slices.Contains(pkg.generators, generator) {
			pkg.generators = append(pkg.generators, generator)
		}
	}
}

var byteOrderMark = []byte("\ufeff")

func hidden(name string) bool { return name[0] == '.' || name[0] == '_' }

func isSource(entry os.DirEntry) bool { return !entry.IsDir() && gobuild.IsSource(entry.Name()) }
