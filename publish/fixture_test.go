package publish_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

func TestMain(m *testing.M) {
	// Tests must not read this machine's credentials. The folder has a file, or others would be looked for.
	dockerConfig, err := filepath.Abs("testdata/docker")
	if err = errors.Join(err, os.Setenv("DOCKER_CONFIG", dockerConfig), os.Setenv("HELM_CONFIG_HOME", dockerConfig)); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

type values = map[string]any

// host is an AppHost whose output a test can read.
type host struct {
	*publish.Input
	providers map[string]environments.Provider
	t         *testing.T
	// notes is the progress, and results the JSON of each result.
	notes, results bytes.Buffer
}

func newHost(t *testing.T) *host {
	h := &host{t: t, providers: map[string]environments.Provider{}}
	h.Input = &publish.Input{
		App: &model.App{ID: "publish-test", Owner: "publish-test", Dir: t.TempDir(), StateDir: t.TempDir()},
		Console: &console.Console{
			Progress: progress.New(&h.notes), Confirm: func(context.Context, string) error { return nil },
		},
		Connector: h,
	}
	return h
}

// declare adds an environment in place of any of its name, and returns that name. Nil stands for plain YAML.
func (h *host) declare(env *environments.Environment) string {
	if env == nil {
		return ""
	}
	h.Environments = slices.DeleteFunc(h.Environments, func(e *model.Environment) bool { return e.Name == env.Name() })
	h.Environments = append(h.Environments, &model.Environment{Name: env.Name(), Helm: model.Helm(env.Helm())})
	h.providers[env.Name()] = env.Provider()
	return env.Name()
}

func (h *host) Provider(name string) environments.Provider { return h.providers[name] }

func (h *host) Request(ctx context.Context, name string, purpose environments.Purpose) environments.Request {
	return environments.Request{
		Name: name, AppID: h.ID, Purpose: purpose, Dir: h.Dir, StateDir: filepath.Join(h.StateDir, "environments", name),
		Progress: (*environments.Progress)(h.Progress),
		Confirm:  func(question string) error { return h.Confirm(ctx, question) },
	}
}

func (h *host) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	cluster, err := h.providers[req.Name].Connect(ctx, req)
	if err == nil && cluster.Close == nil {
		cluster.Close = func(context.Context) error { return nil }
	}
	return cluster, err
}

// widgets returns the fixture, with name wherever it says "widgets".
func widgets(t *testing.T, name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile("testdata/widgets.yaml"))(t)), "widgets", name)
}

// add declares an operator with these manifests, and a program that compiles at once.
func (h *host) add(name, manifests string, env *environments.Environment, options ...publish.Option) *model.Operator {
	dir := filepath.Join(h.t.TempDir(), "my project")
	op := &model.Operator{Name: name, Source: model.Source{Name: name, Dir: dir, Manifests: []string{filepath.Join(dir, "all.yaml")}, CacheDir: h.t.TempDir()}}
	h.edit(op, "all.yaml", manifests)
	h.edit(op, "go.mod", "module operator\n\ngo 1.26\n")
	h.edit(op, "main.go", "package main\n\nfunc main() { println(\"one\") }\n")
	target := &model.PublishOptions{Publish: model.Publish{Environment: h.declare(env)}}
	for _, option := range options {
		option(target)
	}
	check(h.t, errors.Join(target.Mistakes...))
	op.Publish = append(op.Publish, &target.Publish)
	h.Operators = append(h.Operators, op)
	return op
}

func (h *host) edit(op *model.Operator, file, text string) {
	check(h.t, os.MkdirAll(op.Source.Dir, 0o755))
	check(h.t, os.WriteFile(filepath.Join(op.Source.Dir, file), []byte(text), 0o644))
}

func (h *host) output(name string) string { return filepath.Join(h.Dir, "out put", name) }

func (h *host) write() error {
	_, err := publish.Write(h.t.Context(), h.Input, publish.WriteSettings{Output: h.output("")})
	return err
}

// publish writes everything and returns the files of one target.
func (h *host) publish(name string) map[string][]byte {
	h.t.Helper()
	check(h.t, h.write())
	return readFolder(h.t, h.output(name))
}

func readFolder(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return files
}

// offline has no provider, so a publish that connects panics.
func offline(name string) *environments.Environment { return environments.New(name, nil) }

// objects are by "Kind name".
type objects map[string]map[string]any

func parse(t *testing.T, text string) objects {
	t.Helper()
	parsed := objects{}
	for _, o := range must(manifest.Parse([]byte(text), "test"))(t) {
		if parsed[o.String()] != nil {
			t.Fatalf("%s is there twice", o)
		}
		parsed[o.String()] = o.Object
	}
	return parsed
}

// render returns a chart's objects in namespace "there", without Helm's labels.
func render(t *testing.T, files helm.Chart, overrides values) objects {
	t.Helper()
	rendered := parse(t, must(helm.Render(files, "release", "there", overrides))(t).Manifest)
	for _, o := range rendered {
		u := unstructured.Unstructured{Object: o}
		labels := u.GetLabels()
		for _, key := range []string{"app.kubernetes.io/managed-by", "app.kubernetes.io/instance", "helm.sh/chart"} {
			delete(labels, key)
		}
		if len(labels) == 0 {
			labels = nil
		}
		u.SetLabels(labels)
	}
	return rendered
}

// at follows a dotted path, in which "*" is every item of a list, and returns the values of its last key.
func (o objects) at(object, path string) []any {
	steps := strings.Split(path, ".")
	var found []any
	for _, holder := range manifest.Maps(o[object], steps[:len(steps)-1]...) {
		found = append(found, holder[steps[len(steps)-1]])
	}
	return found
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one about %q", parts)
	}
	mentions(t, err.Error(), parts...)
}
