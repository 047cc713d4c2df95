// Package hostfiles knows what an AppHost's folder needs so that it can be committed: the project's
// own tools must work in a clone that has no apphost program. Init makes these changes, and doctor offers them.
package hostfiles

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/store"
)

// LibraryPath is where an AppHost's go.mod finds this library, which the apphost program unpacks.
const LibraryPath = "./" + store.StateName + "/operatorhost"

// UsesLibraryPath reports whether the AppHost in dir has a go.mod as init writes it.
func UsesLibraryPath(dir string) bool {
	mod, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	return bytes.Contains(mod, []byte(LibraryPath))
}

// Mend is one file's new content.
type Mend struct {
	Path string
	// Problem is what goes wrong without it, and Change what it does.
	Problem, Change string

	content []byte
}

// Apply writes the file.
func (m Mend) Apply() error { return os.WriteFile(m.Path, m.content, 0o644) }

// Mends returns what the AppHost in dir lacks, given the folder of the project that it lies in or beside.
func Mends(dir, project string) ([]Mend, error) {
	path := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	mod, err := modfile.Parse(path, data, nil)
	if err != nil {
		return nil, err
	}
	if mod.Module == nil || mod.Go == nil {
		return nil, fmt.Errorf("%s needs a module line and a go line", path)
	}
	outputs := []string{"apphost-output/", "apphost-release/"}
	workspace, own := leaveWorkspace(dir, mod), append([]string{".env"}, outputs...)
	if workspace.content != nil {
		// kubebuilder's .gitignore has go.work.
		own = append(own, "!go.work")
	}
	mends := []Mend{
		hide(path, mod),
		workspace,
		ignoreInGit(dir, "git would take the secrets in .env, and what publish and release write", own),
		ignoreInGit(project, "git would take what publish and release write", outputs),
	}
	return slices.DeleteFunc(mends, func(m Mend) bool { return m.content == nil }), nil
}

// hide keeps ./... from matching the AppHost. As a tool it is still in "all", so go mod tidy keeps what it needs.
func hide(path string, mod *modfile.File) Mend {
	hidden := func(i *modfile.Ignore) bool { return strings.TrimSuffix(i.Path, "/") == "." }
	if slices.ContainsFunc(mod.Ignore, hidden) {
		return Mend{}
	}
	const lines = `
// Tools such as controller-gen enter every module, and must find nothing to load here.
// So name this package as ".", and not as "./...".
ignore ./

tool %s
`
	return Mend{
		Path: path, Change: `add "ignore ./" and a tool line`,
		Problem: `in a fresh clone controller-gen enters the AppHost's module and fails, and so does "make manifests"`,
		content: fmt.Appendf(modfile.Format(mod.Syntax), lines, modfile.AutoQuote(mod.Module.Mod.Path)),
	}
}

// leaveWorkspace gives the AppHost a workspace of its own, as the go command refuses a module that the one around it does not list.
func leaveWorkspace(dir string, mod *modfile.File) Mend {
	around := gobuild.Spec{Dir: dir, Env: []string{"GOWORK=auto"}}.WorkFile()
	if around == "" || filepath.Dir(around) == dir {
		return Mend{}
	}
	return Mend{
		Path: filepath.Join(dir, "go.work"), Change: "make the AppHost a workspace of its own",
		Problem: "the go command, and so controller-gen, would take the AppHost for a part of " + around,
		content: fmt.Appendf(nil, "go %s\n\nuse .\n", mod.Go.Version),
	}
}

// ignoreInGit adds to a .gitignore the patterns that it does not mention. One that it has turned round with "!" stays so.
func ignoreInGit(dir, problem string, patterns []string) Mend {
	path := filepath.Join(dir, ".gitignore")
	data, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		// What cannot be read is not written over.
		return Mend{}
	}
	for line := range strings.Lines(string(data)) {
		name := strings.Trim(line, "\ufeff!/ \t\r\n")
		patterns = slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return strings.Trim(p, "!/") == name })
	}
	if len(patterns) == 0 {
		return Mend{}
	}
	newline := "\n"
	if bytes.Contains(data, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, newline...)
	}
	return Mend{
		Path: path, Problem: problem, Change: "add " + strings.Join(patterns, ", "),
		content: append(data, strings.Join(patterns, newline)+newline...),
	}
}
