package project

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
)

// FindMain returns the folder of the project's main package: the one named, or the one that convention points to.
func FindMain(dir, named string) (string, error) {
	if err := checkFolder(dir); err != nil {
		return "", err
	}
	main, err := findMain(dir, named)
	if err == nil && gobuild.ModuleRoot(main) == "" {
		return "", fmt.Errorf("%s is in no Go module: run \"go mod init\" in the project's folder", main)
	}
	return main, err
}

func findMain(dir, named string) (string, error) {
	if named != "" {
		if main := packageFolder(dir, named); isOperatorMain(main) {
			return main, nil
		}
		return "", fmt.Errorf("%s is not a main package; the project has [%s]", filepath.Join(dir, named), strings.Join(mainPackages(dir), ", "))
	}
	for _, place := range append(dockerfileTargets(dir), "cmd", ".") {
		if main := packageFolder(dir, place); isOperatorMain(main) {
			return main, nil
		}
	}
	all := mainPackages(dir)
	i := only(all,
		func(name string) bool { return strings.HasPrefix(name, "cmd/") },
		func(name string) bool { return !strings.HasPrefix(name, "hack/") })
	switch {
	case i >= 0:
		return filepath.Join(dir, all[i]), nil
	case len(all) == 0:
		return "", fmt.Errorf("no main package was found in %s: name the operator's folder with --project or in AddOperator", dir)
	}
	return "", fmt.Errorf("%s has several main packages (%s): name the operator's with --main or WithMain", dir, strings.Join(all, ", "))
}

func packageFolder(dir, target string) string {
	if strings.HasSuffix(target, ".go") {
		target = filepath.Dir(target)
	}
	return filepath.Join(dir, target)
}

func isOperatorMain(dir string) bool {
	return gobuild.ProgramIn(dir) == gobuild.PlainProgram
}

func mainPackages(dir string) []string {
	var found []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(dir, name); {
		case err != nil || !entry.IsDir():
		case name != "." && holdsNoManifests(path):
			return fs.SkipDir
		case isOperatorMain(path):
			found = append(found, name)
		}
		return nil
	})
	return found
}

var goBuildLine = regexp.MustCompile(`(?m)^[^#\n]*\bgo build\b([^&;|\n]*)`)

// dockerfileTargets returns what the Dockerfile builds, if that is one thing.
func dockerfileTargets(dir string) []string {
	data, _ := os.ReadFile(filepath.Join(dir, "Dockerfile"))
	text := strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(string(data))
	builds := goBuildLine.FindAllStringSubmatch(text, -1)
	if len(builds) != 1 {
		return nil
	}
	args := strings.Fields(builds[0][1])
	return args[max(len(args)-1, 0):]
}

// mainSource returns the text of the main package, or "" if there is none.
func mainSource(spec model.Source) string {
	main, err := findMain(spec.Dir, spec.Main)
	if err != nil {
		return ""
	}
	var source strings.Builder
	for _, path := range gobuild.SourceFiles(main) {
		data, _ := os.ReadFile(path)
		source.Write(data)
	}
	return source.String()
}
