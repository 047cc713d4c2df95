package markers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

const types = `// +kubebuilder:object:generate=true
// +groupName=example.com
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
type Widget struct {
	metav1.TypeMeta   'json:",inline"'
	metav1.ObjectMeta 'json:"metadata,omitempty"'
	// How big it is.
	// +kubebuilder:validation:Minimum=1
	Size int32 'json:"size"'
	// more fields
}
`

const controller = `package main

import (
	v1 "example.com/op/api/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

var _ runtime.Object = &v1.Widget{}

// +kubebuilder:rbac:groups=example.com,resources=widgets,verbs=get
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get,namespace=vault
// +kubebuilder:webhook:path=/check,mutating=false,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create,versions=v1,name=check.example.com,admissionReviewVersions=v1

func main() {
	// body
}
`

const stockMakefile = `YEAR ?= $(shell date +%Y)
manifests: controller-gen ## Generate manifests.
	"$(CONTROLLER_GEN)" rbac:roleName=manager-role crd:maxDescLen=0 webhook paths="./..." output:crd:artifacts:config=config/crd/bases
generate: controller-gen
	"$(CONTROLLER_GEN)" object:headerFile="hack/boilerplate.go.txt",year=$(YEAR) paths="./..."
`

const (
	crdFile      = "config/crd/bases/example.com_widgets.yaml"
	deepcopyFile = "api/v1/zz_generated.deepcopy.go"
)

type fixture struct {
	*testing.T
	Input
}

// newFixture makes an operator with no deepcopy code. It has this module's requirements, which are already downloaded.
func newFixture(t *testing.T) *fixture {
	testenv.SkipIfShort(t, "Kubernetes' packages loaded from source")
	t.Parallel()
	f := &fixture{t, Input{Dir: filepath.Join(t.TempDir(), "my operator"), Name: "op", CacheDir: t.TempDir()}}
	for _, name := range []string{"go.mod", "go.sum"} {
		f.write(name, strings.Replace(string(contents(filepath.Join(testenv.Root(t), name))), declare.Module, "example.com/op", 1))
	}
	f.write("api/v1/types.go", strings.ReplaceAll(types, "'", "`"))
	f.write("main.go", controller)
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.Dir, name) }

func (f *fixture) write(name, text string) {
	f.Helper()
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o700); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), []byte(text), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) edit(name, from, to string) {
	f.Helper()
	text := string(contents(f.path(name)))
	if !strings.Contains(text, from) {
		f.Fatalf("%s has no %q", name, from)
	}
	f.write(name, strings.Replace(text, from, to, 1))
}

func (f *fixture) snapshot() map[string]string {
	files := map[string]string{}
	if err := filepath.WalkDir(f.Dir, func(path string, _ fs.DirEntry, err error) error {
		files[path] = fingerprint(path)
		return err
	}); err != nil {
		f.Fatal(err)
	}
	return files
}

func (f *fixture) generate() Output {
	f.Helper()
	before := f.snapshot()
	out, err := Generate(f.Context(), f.Input)
	if err != nil {
		f.Fatal(err)
	}
	if !maps.Equal(before, f.snapshot()) {
		f.Error("the project was written to")
	}
	return out
}

// commit does what running the recipe would.
func (f *fixture) commit(out Output) {
	f.Helper()
	var overlay struct{ Replace map[string]string }
	if err := json.Unmarshal(contents(out.Overlay), &overlay); err != nil {
		f.Fatal(err)
	}
	f.write(deepcopyFile, string(contents(overlay.Replace[f.path(deepcopyFile)])))
	for path, data := range out.Files {
		f.write(relative(f.Dir, path), string(data))
	}
}

func (f *fixture) expect(text string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			f.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestProjectWithNoManifests(t *testing.T) {
	f := newFixture(t)
	const stray = "package main\n\n// +kubebuilder:rbac:groups=stray,resources=strays,verbs=get\n"
	f.write("apphost/go.mod", "module apphost\n")
	f.write("apphost/main.go", stray)
	f.write(".apphost/main.go", stray)
	f.write("e2e/main.go", "//go:build e2e\n\n"+stray)
	f.write("main.go", "\ufeff"+strings.ReplaceAll(controller, "\n", "\r\n"))

	out := f.generate()
	f.expect(string(out.Manifests), "name: widgets.example.com", "minimum: 1", "kind: ClusterRole\nmetadata:\n  name: op\n",
		"kind: Role\n", "namespace: vault", "name: check.example.com")
	if bytes.Contains(out.Manifests, []byte("stray")) || len(out.Ignored) > 0 {
		t.Errorf("got %v and manifests:\n%s", out.Ignored, out.Manifests)
	}
	if _, err := gobuild.Go(t.Context(), f.Dir, nil, "build", "-overlay="+out.Overlay, "-o", os.DevNull, "."); err != nil {
		t.Errorf("with the overlay: %v", err)
	}

	f.Tags = []string{"e2e"}
	f.expect(string(f.generate().Manifests), "strays")
}

func TestOverlayOnlyForStaleCode(t *testing.T) {
	f := newFixture(t)
	f.commit(f.generate())
	f.edit(deepcopyFile, "package v1", "/* Copyright 1999 */\n\npackage v1")
	f.write(deepcopyFile, strings.ReplaceAll(string(contents(f.path(deepcopyFile))), "\n", "\r\n"))
	if out := f.generate(); out.Overlay != "" {
		t.Error("a header and line endings caused an overlay")
	}
	f.edit("api/v1/types.go", "// more fields", "Tags []string `json:\"tags\"`")
	f.commit(f.generate())
	f.expect(string(contents(f.path(deepcopyFile))), "in.Tags")
}

func TestPlainRecipeIsLaidOverCommittedFiles(t *testing.T) {
	f := newFixture(t)
	f.HasManifests = true
	if out := f.generate(); !reflect.DeepEqual(out, Output{}) {
		t.Errorf("with no recipe, got %+v", out)
	}
	f.write("Makefile", stockMakefile)
	f.commit(f.generate())
	f.edit(crdFile, "version: "+libraryVersion(), "version: v0.1.2")
	f.edit(crdFile, "type: integer", "type: integer\n            description: As another release puts it.")
	f.edit("api/v1/types.go", "// How big it is.", "// +k8s:maximum=9")
	f.edit(deepcopyFile, "*out = *in", "(*out) = (*in)")
	if out := f.generate(); len(out.Stale) > 0 || len(out.Files) > 0 || out.Overlay != "" {
		t.Errorf("another release of controller-gen made %q stale", out.Stale)
	}
	f.edit("main.go", "verbs=get", "verbs=list")
	f.edit("main.go", "path=/check", "path=/verify")
	f.edit("api/v1/types.go", "Minimum=1", "Minimum=7")

	out := f.generate()
	crd := string(out.Files[f.path(crdFile)])
	f.expect(crd, "minimum: 7", versionAnnotation+": v0.1.2\n")
	f.expect(string(out.Files[f.path("config/rbac/role.yaml")]), "name: manager-role")
	f.expect(string(out.Files[f.path("config/webhook/manifests.yaml")]), "path: /verify")
	if strings.Contains(crd, "description") || out.Overlay != "" || out.Manifests != nil {
		t.Errorf("got overlay %q and CRD:\n%s", out.Overlay, crd)
	}
}

func TestRecipeThatDoesMoreOnlyWarns(t *testing.T) {
	f := newFixture(t)
	f.HasManifests = true
	f.write("Makefile", stockMakefile)
	f.commit(f.generate())
	f.write("Makefile", stockMakefile+"\t./hack/update-codegen.sh\n")
	if out := f.generate(); len(out.Stale) > 0 {
		t.Errorf("with current files, got %q", out.Stale)
	}
	f.edit("api/v1/types.go", "// more fields", "Tags []string `json:\"tags\"`")
	out := f.generate()
	f.expect(fmt.Sprint(out.Stale, out.Kept, out.Mend), "example.com_widgets.yaml", "zz_generated.deepcopy.go", `"make generate" does more`, "make manifests generate")
	if len(out.Stale) != 2 || len(out.Files) > 0 || out.Overlay != "" {
		t.Errorf("got %+v", out)
	}
}

func TestIgnoredRBACMarker(t *testing.T) {
	f := newFixture(t)
	f.edit("main.go", "func main", "// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get\nfunc main")
	f.edit("main.go", "// body", "// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get")
	out := f.generate()
	f.expect(fmt.Sprint(out.Ignored), "main.go:14", "deployments", "main.go:16", "jobs")
	if len(out.Ignored) != 2 || bytes.Contains(out.Manifests, []byte("deployments")) || bytes.Contains(out.Manifests, []byte("jobs")) {
		t.Errorf("got %v and manifests:\n%s", out.Ignored, out.Manifests)
	}
}

func TestErrorsHaveFileAndLine(t *testing.T) {
	for name, tt := range map[string]struct{ file, from, to, want string }{
		"marker":  {"api/v1/types.go", "Minimum=1", "Minimum=low", "types.go:12:"},
		"type":    {"api/v1/types.go", "int32", "Missing", "types.go:13:"},
		"syntax":  {"api/v1/types.go", "// more fields", "func (", "types.go:14:"},
		"import":  {"api/v1/types.go", "apis/meta/v1", "apis/absent/v1", "types.go:5:"},
		"rbac":    {"main.go", "verbs=get", "verbz=get", "main.go:10:"},
		"webhook": {"main.go", "sideEffects=None", "sideEffects=Some", "main.go:12"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.edit(tt.file, tt.from, tt.to)
			if _, err := Generate(t.Context(), f.Input); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}

func TestFailureUnderAnotherReleaseLeavesTheCommittedFiles(t *testing.T) {
	f := newFixture(t)
	f.HasManifests = true
	f.write("Makefile", "CONTROLLER_TOOLS_VERSION ?= v0.99.0\n"+stockMakefile)
	f.edit("api/v1/types.go", "Minimum=1", "Minimum=low")
	out := f.generate()
	f.expect(out.Failure, "controller-gen v0.99.0", "types.go:12:")
	if strings.Contains(out.Failure, "\n") || out.Files != nil || out.Overlay != "" {
		t.Errorf("got %+v", out)
	}
}

func TestTypesInOtherModules(t *testing.T) {
	f := newFixture(t)
	f.write("api/go.mod", "module example.com/op/api\n")
	f.write("../shared/go.mod", "module example.com/shared\n")
	f.write("../shared/size.go", "package shared\n\n// +kubebuilder:validation:Maximum=5\ntype Size int32\n")
	f.write("go.mod", string(contents(f.path("go.mod")))+`
require example.com/op/api v0.0.0
require example.com/shared v0.0.0
replace example.com/op/api => ./api
replace example.com/shared => ../shared
`)
	f.edit("api/v1/types.go", "import ", "import \"example.com/shared\"\nimport ")
	f.edit("api/v1/types.go", "// more fields", "Shared shared.Size `json:\"shared\"`")
	f.expect(string(f.generate().Manifests), "maximum: 5")
	f.edit("../shared/size.go", "=5", "=6")
	f.expect(string(f.generate().Manifests), "maximum: 6")
}
