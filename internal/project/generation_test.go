package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

const rbacRecipe = "manifests:\n\t$(CONTROLLER_GEN) rbac:roleName=manager paths=./...\n"

func rbacMarker(resource string) string {
	return "// +kubebuilder:rbac:groups=core,resources=" + resource + ",verbs=get\n"
}

const fooType = `// +groupName=a.test
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
type Foo struct {
	metav1.TypeMeta   ` + "`json:\",inline\"`" + `
	metav1.ObjectMeta ` + "`json:\"metadata\"`" + `
}
`

func TestStaleFilesAreNamedOnce(t *testing.T) {
	const role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: manager}\n" +
		"rules: [{apiGroups: [''], resources: [nodes], verbs: [get]}, {apiGroups: [''], resources: [events], verbs: [get]}]\n"
	files := tree{
		"Makefile": rbacRecipe, "deploy/op.yaml": wholeInstall("op"), "config/rbac/role.yaml": role,
		"main.go": program + "\n" + rbacMarker("events;nodes"),
	}
	p, err := files.load(t)
	testenv.Must(t, err)
	expectWarnings(t, p)
	expectText(t, inferred(p, project.Generation), "the Makefile's calls")

	files["main.go"] += rbacMarker("secrets")
	p, err = files.load(t)
	testenv.Must(t, err)
	expectWarnings(t, p, `(config/rbac/role.yaml), so fresh ones from the markers are used: run "make manifests"`)
	expectText(t, objectsAsJSON(t, p), "secrets")

	files["Makefile"] += "\t./mend.sh\n"
	p, err = files.load(t)
	testenv.Must(t, err)
	expectWarnings(t, p, "(config/rbac/role.yaml). They are used as they are")
	if strings.Contains(objectsAsJSON(t, p), "secrets") {
		t.Error("the markers overruled a recipe that does more")
	}
}

func TestIgnoredMarkersAreSummedUpUnlessGranted(t *testing.T) {
	source := program
	for _, resource := range []string{"pods", "a", "b", "c", "d", "e"} {
		source += "\n" + rbacMarker(resource) + "func " + resource + "() {}\n"
	}
	p, err := tree{"Makefile": rbacRecipe, "deploy/op.yaml": wholeInstall("op"), "main.go": source}.load(t)
	testenv.Must(t, err)
	expectWarnings(t, p, "and 2 more)")
}

func TestMarkersGiveRolesToManifestsWithNone(t *testing.T) {
	p, err := tree{"config/crd/foo.yaml": crd("Cluster"), "main.go": program + "\n" + rbacMarker("nodes")}.load(t)
	testenv.Must(t, err)
	expectWarnings(t, p)
	expectText(t, objectsAsJSON(t, p), "nodes", "ClusterRoleBinding")
}

func TestAMissingModuleLeavesTheCommittedFiles(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	dir := tree{
		"Makefile": "manifests:\n\t$(CONTROLLER_GEN) crd paths=./...\n", "api/foo.go": fooType,
		"deploy/op.yaml": wholeInstall("op"), "config/crd/a.test_foos.yaml": crd("Cluster"),
	}.write(t)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.test/op\n\ngo 1.26\n\nrequire k8s.io/apimachinery v0.0.1\n"), 0o644))
	p, err := loadSource(t, model.Source{Dir: dir})
	testenv.Must(t, err)
	expectWarnings(t, p, "the committed files are used, and were not compared with the markers: a module is missing")
	expectText(t, objectsAsJSON(t, p), `"scope":"Cluster"`)
}

func TestACommittedCRDOutranksTheMarkers(t *testing.T) {
	testenv.SkipIfShort(t, "Kubernetes' packages loaded from source")
	dir := tree{"main.go": program + "\n" + rbacMarker("nodes"), "api/foo.go": fooType, "install/crds/foo.yaml": crd("Cluster")}.write(t)
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
		testenv.Must(t, err)
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(data), declare.Module, "example.test/op", 1)), 0o644))
	}
	p, err := loadSource(t, model.Source{Dir: dir})
	testenv.Must(t, err)
	expectWarnings(t, p, "taken from install/crds", "used as it is (install/crds/foo.yaml:1)", "api/zz_generated.deepcopy.go")
	expectText(t, objectsAsJSON(t, p), `"scope":"Cluster"`, "nodes")
	if p.Overlay == "" {
		t.Error("the missing deepcopy code gave no overlay")
	}
}
