package markers

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/rbac"
	"sigs.k8s.io/controller-tools/pkg/webhook"

	"github.com/operatorhost/operatorhost/internal/project/internal/makefile"
)

// recipe is how a project generates its files.
type recipe struct {
	calls []call
	// more says what the recipe does besides the calls. With any, the committed files are the truth.
	more string
	// text is what the recipe was read from.
	text []byte
	// mend is the command that runs it.
	mend string
	// pinned is the version of controller-gen that it names, if any.
	pinned string
}

// useBuiltIn makes it the recipe of a project that has no manifests.
func (r *recipe) useBuiltIn(name string) {
	r.more = ""
	r.calls = []call{{paths: []string{"./..."}, generators: []generator{
		{name: "crd", Generator: crd.Generator{}, dir: "crd"},
		{name: "rbac", Generator: rbac.Generator{RoleName: name}, dir: "rbac"},
		{name: "webhook", Generator: webhook.Generator{}, dir: "webhook"},
		{name: "object", Generator: deepcopy.Generator{}},
	}}}
}

var targets = []string{"manifests", "generate"}

// readRecipe reads the Makefile's manifests and generate targets.
func readRecipe(m *makefile.File) *recipe {
	// However the project fetches the program, the library stands in for it.
	m.Set("CONTROLLER_GEN", "controller-gen")
	r := &recipe{text: m.Text(), mend: "controller-gen object paths=./..."}
	if match := pinnedVersion.FindSubmatch(m.Text()); match != nil {
		r.pinned = string(match[1])
	}
	if own := slices.DeleteFunc(slices.Clone(targets), func(t string) bool { return !slices.Contains(m.Targets(), t) }); len(own) > 0 {
		r.mend = "make " + strings.Join(own, " ")
	}
	for _, target := range targets {
		for _, name := range m.Prerequisites(target) {
			if !slices.Contains(targets, name) && !isControllerGen(name) {
				r.doesMore("\"make %s\" also makes %s", target, strings.ReplaceAll(name, makefile.Unknown, "..."))
			}
		}
		for _, command := range m.Recipe(target) {
			args, ok := controllerGenArgs(command)
			if !ok {
				r.doesMore("\"make %s\" does more than call controller-gen", target)
			} else if c, err := parseCall(args); err != nil {
				r.doesMore("\"make %s\" calls controller-gen in a way that cannot be repeated here (%v)", target, err)
			} else {
				r.calls = append(r.calls, c)
			}
		}
	}
	return r
}

func (r *recipe) doesMore(format string, args ...any) {
	r.more = cmp.Or(r.more, fmt.Sprintf(format, args...))
}

// checkPaths drops the calls that read packages from outside the project, which were not scanned.
func (r *recipe) checkPaths(src *source) {
	r.calls = slices.DeleteFunc(r.calls, func(c call) bool {
		for _, pattern := range c.paths {
			inside := strings.HasPrefix(pattern, ".") && filepath.IsLocal(path.Dir(pattern+"/x")) || strings.HasPrefix(pattern+"/", src.module+"/")
			if !inside || strings.HasSuffix(pattern, ".go") {
				r.doesMore("its recipe generates from %s", pattern)
				return true
			}
		}
		return false
	})
}

func isControllerGen(program string) bool {
	return strings.HasPrefix(path.Base(program), "controller-gen")
}

// controllerGenArgs returns the arguments of a command that is one call of controller-gen.
func controllerGenArgs(command string) ([]string, bool) {
	// The year is only for the header of a file.
	list, simple := makefile.Words(strings.ReplaceAll(command, "year="+makefile.Unknown, "year=YEAR"))
	if len(list) > 2 && list[0] == "go" && (list[1] == "tool" || list[1] == "run") {
		list = list[2:]
	}
	if !simple || len(list) < 2 || !isControllerGen(list[0]) || !makefile.IsCertain(strings.Join(list[1:], "")) {
		return nil, false
	}
	return list[1:], true
}
