//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	samplesModule = "github.com/operatorhost/operatorhost/samples"
	module        = "example.com/quickstart"
)

// project is a module in the temporary folder.
type project struct {
	dir string
	// controller is the file that edit changes, if that is not the quickstart's.
	controller string
	// edits counts the saves of the controller.
	edits int
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(p.path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(p.path(name), []byte(text), 0o644)
}

// replace fails if there is nothing to replace, so that a changed sample cannot turn an edit into none.
func (p *project) replace(name string, pattern *regexp.Regexp, text string) error {
	data, err := os.ReadFile(p.path(name))
	if err != nil {
		return err
	}
	if !pattern.Match(data) {
		return fmt.Errorf("%s has no %s", name, pattern)
	}
	return p.write(name, pattern.ReplaceAllString(string(data), text))
}

var reconcileHead = regexp.MustCompile(`(Reconcile\(.*\{\n)(\tprintln.*\n)?`)

// edit saves a controller that no build has seen, and returns what that prints when it reconciles.
func (p *project) edit() (string, error) {
	p.edits++
	line := fmt.Sprintf("reconciling with edit %d of %s.", p.edits, p.dir)
	return line, p.replace(cmp.Or(p.controller, "internal/controller/greeting.go"), reconcileHead, fmt.Sprintf("${1}\tprintln(%q)\n", line))
}

// newProject starts a module with the samples' requirements, so that it shares their build cache.
func (b *bench) newProject(name string) (*project, error) {
	p := &project{dir: filepath.Join(b.dir, name, "quickstart")}
	return p, b.writeModule(p)
}

func (b *bench) writeModule(p *project) error {
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(b.samples, name))
		if err == nil {
			err = p.write(name, string(data))
		}
		if err != nil {
			return err
		}
	}
	library := strings.TrimSuffix(samplesModule, "/samples")
	return run(b.ctx, p.dir, []string{"go", "mod", "edit", "-module", module, "-droprequire", library, "-dropreplace", library})
}

// copyQuickstart puts the sample, without its AppHost, in a folder of the project and under an API group.
func (b *bench) copyQuickstart(p *project, folder, group string) error {
	rename := strings.NewReplacer(samplesModule+"/quickstart", filepath.Join(module, folder), "quickstart.operatorhost.dev", group+".operatorhost.dev")
	sample := os.DirFS(filepath.Join(b.samples, "quickstart"))
	return fs.WalkDir(sample, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasPrefix(name, "apphost") && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		data, err := fs.ReadFile(sample, name)
		return errors.Join(err, p.write(filepath.Join(folder, name), rename.Replace(string(data))))
	})
}

// plain is the quickstart as it is.
func (b *bench) plain(name string) (*project, error) {
	p, err := b.newProject(name)
	if err != nil {
		return nil, err
	}
	return p, b.copyQuickstart(p, "", "quickstart")
}

// scaffold has kubebuilder write a project, and swaps its Go code for the quickstart's.
func (b *bench) scaffold() (*project, error) {
	p := &project{dir: filepath.Join(b.dir, "scaffolded", "quickstart")}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return nil, err
	}
	if err := run(b.ctx, p.dir,
		words("kubebuilder init --domain operatorhost.dev --repo "+module+" --fetch-deps=false"),
		words("kubebuilder create api --group quickstart --version v1 --kind Greeting --resource --controller --make=false"),
		words("rm -r api cmd internal test"),
	); err != nil {
		return nil, err
	}
	if err := errors.Join(b.writeModule(p), b.copyQuickstart(p, "", "quickstart")); err != nil {
		return nil, err
	}
	return p, run(b.ctx, p.dir, words("mkdir cmd"), words("mv main.go cmd"), makeCommand("manifests", "generate"))
}

// makeCommand runs the scaffold's Makefile with the programs on PATH, which it would otherwise install.
func makeCommand(targets ...string) []string {
	controllerGen, _ := exec.LookPath("controller-gen")
	kustomize, _ := exec.LookPath("kustomize")
	return append([]string{"make", "-o", "controller-gen", "-o", "kustomize", "CONTROLLER_GEN=" + controllerGen, "KUSTOMIZE=" + kustomize}, targets...)
}
