package operatorhost_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

const module = "github.com/operatorhost/operatorhost/"

// testHelpers are a layer of their own, which only tests import. They are in internal so that they are no part of the API.
const testHelpers = "./internal/testenv"

// imports returns what each of this module's packages imports, tests aside. Our own paths are relative to the module.
func imports(t *testing.T) map[string][]string {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("go list: %v", err)
	}
	found := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(listing), module, "./")) {
		paths := strings.Fields(line)
		found[paths[0]] = paths[1:]
	}
	return found
}

// within reports whether path is one of the folders, or below one.
func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

// Each top-level folder imports only itself and those listed for it. So internal
// imports nothing above it, and runmode and publish do not import each other.
func TestImportsPointDown(t *testing.T) {
	below := map[string][]string{
		testHelpers:      {"./environments", "./internal"},
		"./cmd":          {"./apphost", "./runmode", "./publish", "./crdlifecycle", "./environments", "./internal"},
		"./apphost":      {"./runmode", "./publish", "./crdlifecycle", "./environments", "./internal"},
		"./runmode":      {"./crdlifecycle", "./environments", "./internal"},
		"./publish":      {"./crdlifecycle", "./environments", "./internal"},
		"./crdlifecycle": {"./internal"},
		"./environments": {"./internal"},
	}
	for from, all := range imports(t) {
		top := strings.Join(strings.Split(from, "/")[:2], "/")
		if within(from, testHelpers) {
			top = testHelpers
		}
		for _, imported := range all {
			if within(imported, ".") && !within(imported, top) && !within(imported, below[top]...) {
				t.Errorf("%s imports %s", from, imported)
			}
		}
	}
}

// An AppHost compiles only the SDKs of the providers that it names, and one package knows Helm.
func TestHeavyImportsStayInTheirPackages(t *testing.T) {
	importers := map[string][]string{
		"./environments/aks":                {"./cmd"},
		"./environments/embedded":           {"./cmd", testHelpers, "./apphost/internal/cli"},
		testHelpers:                         {testHelpers},
		"./environments/k3s":                {"./cmd"},
		"./environments/kind":               {"./cmd"},
		"./apphost/containers":              nil,
		"./internal/docker":                 {"./environments/k3s", "./apphost/containers"},
		"github.com/Azure/azure-sdk-for-go": {"./environments/aks"},
		"github.com/testcontainers":         {"./environments/k3s", "./apphost/containers", "./internal/docker"},
		"helm.sh":                           {"./internal/helm"},
		"sigs.k8s.io/kind":                  {"./environments/kind"},
		"sigs.k8s.io/controller-runtime":    nil,
		"k8s.io/kubernetes":                 nil,
	}
	for from, all := range imports(t) {
		for _, imported := range all {
			for heavy, allowed := range importers {
				if within(imported, heavy) && !within(from, allowed...) {
					t.Errorf("%s imports %s", from, imported)
				}
			}
		}
	}
}

// The model is data, and wiring is a pure function of it: neither imports an engine, a client or anything that does I/O.
func TestTheModelIsData(t *testing.T) {
	allowed := []string{
		"cmp", "encoding", "errors", "fmt", "maps", "path", "regexp", "slices", "strconv", "strings", "time",
		"k8s.io/api", "k8s.io/apimachinery", "./internal/manifest", "./internal/model",
	}
	all := imports(t)
	for _, from := range []string{"./internal/model", "./internal/wire"} {
		if len(all[from]) == 0 {
			t.Errorf("%s is not listed", from)
		}
		for _, imported := range all[from] {
			if !within(imported, allowed...) {
				t.Errorf("%s imports %s", from, imported)
			}
		}
	}
}

// A module at two versions is compiled twice, and so is all that imports it.
func TestTheModulesAgreeOnVersions(t *testing.T) {
	versions := map[string]string{}
	for _, path := range []string{"go.mod", "samples/go.mod", "environments/embedded/_controlplane/go.mod.txt"} {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		file, err := modfile.Parse(path, data, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, require := range file.Require {
			if other, seen := versions[require.Mod.Path]; seen && other != require.Mod.Version {
				t.Errorf("%s has %s, and another module has %s", path, require.Mod, other)
			}
			versions[require.Mod.Path] = require.Mod.Version
		}
	}
}
