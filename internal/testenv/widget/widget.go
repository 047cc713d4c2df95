// Package widget gives a test its own copy of a small operator, with an API
// group and a namespace of its own, so that tests can share a cluster.
package widget

import (
	"crypto/rand"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

//go:embed testdata
var files embed.FS

// Project is one copy of the operator.
type Project struct {
	t testing.TB
	// Dir ends in "widget", and has a space in it.
	Dir       string
	Group     string
	Namespace string
}

// New writes a copy.
func New(t testing.TB) *Project {
	t.Helper()
	testenv.SkipIfShort(t, "an operator to build and run")
	id := "w" + strings.ToLower(rand.Text()[:8])
	p := &Project{t: t, Dir: filepath.Join(t.TempDir(), "my code", "widget"), Group: id + ".test", Namespace: id + "-system"}
	p.Write("go.mod", "module example.test/widget\n\ngo 1.26\n")
	err := fs.WalkDir(files, "testdata/project", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			p.Write(strings.TrimPrefix(name, "testdata/project/"), p.embedded(name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Copy returns a second checkout of the same operator.
func (p *Project) Copy() *Project {
	p.t.Helper()
	other := *p
	other.Dir = filepath.Join(p.t.TempDir(), "widget")
	if err := os.CopyFS(other.Dir, os.DirFS(p.Dir)); err != nil {
		p.t.Fatal(err)
	}
	return &other
}

// WithWebhooks adds a defaulting, a validating and a conversion webhook.
func (p *Project) WithWebhooks() *Project {
	p.Write("deploy/webhooks.yaml", p.embedded("testdata/webhooks/webhooks.yaml"))
	p.Write("deploy/crd.yaml", p.Read("deploy/crd.yaml")+p.embedded("testdata/webhooks/crd-tail.txt"))
	p.Edit("deploy/operator.yaml", "env:\n", "env:\n        - {name: WIDGET_WEBHOOKS, value: \"on\"}\n")
	return p
}

// WithBugs replaces the operator with one that has a planted bug for each kind of finding, and their innocent twins. Its main.go names them.
func (p *Project) WithBugs() *Project {
	p.Write("main.go", p.embedded("testdata/bugs/main.go"))
	p.Write("webhooks.go", "package main\n")
	p.Write("deploy/role.yaml", p.embedded("testdata/bugs/role.yaml"))
	p.Edit("deploy/operator.yaml", "verbs: [list, patch]", "verbs: [list, watch, patch]")
	return p
}

// ForVerify replaces the operator with one that makes children, and has a planted bug for each scenario of verify. Its main.go names them.
func (p *Project) ForVerify() *Project {
	p.Write("main.go", p.embedded("testdata/faults/main.go"))
	p.Write("queue.go", p.embedded("testdata/faults/queue.go"))
	p.Write("webhooks.go", "package main\n")
	p.Write("config/samples/widget.yaml", p.Read("seed.yaml"))
	p.Edit("deploy/operator.yaml", "resources: [widgets], verbs: [list, patch]}",
		"resources: ['*'], verbs: ['*']}\n- {apiGroups: ['', apps], resources: ['*'], verbs: ['*']}")
	p.Edit("deploy/crd.yaml", "properties: {seen: {type: string}}", "x-kubernetes-preserve-unknown-fields: true")
	return p
}

func (p *Project) embedded(name string) string {
	data, err := files.ReadFile(name)
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

// Write saves a file, with the copy's own names in place of example.test and example-system.
func (p *Project) Write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.Dir, name)
	text = strings.NewReplacer("example.test", p.Group, "example-system", p.Namespace).Replace(text)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o644)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}

// Read returns a file's text.
func (p *Project) Read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

// Edit replaces text that must be there.
func (p *Project) Edit(name, from, to string) {
	p.t.Helper()
	text := p.Read(name)
	if !strings.Contains(text, from) {
		p.t.Fatalf("%s has no %q", name, from)
	}
	p.Write(name, strings.Replace(text, from, to, 1))
}
