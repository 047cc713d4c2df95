package operatorhost_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/operatorhost/operatorhost/"

// Imports point one way, and an AppHost compiles only the SDKs of the providers that it names.
func TestImportsPointOneWay(t *testing.T) {
	// For each prefix of an import, the only packages that may have it.
	importers := map[string][]string{
		module + "cmd":               {"cmd"},
		module + "apphost":           {"cmd", "apphost"},
		module + "runmode":           {"cmd", "apphost", "runmode"},
		module + "publish":           {"cmd", "apphost", "publish"},
		module + "environments/":     {"cmd", "internal/testenv"},
		module + "internal/testenv":  {"internal/testenv"},
		"github.com/Azure/azure-sdk": {"environments/aks"},
		"helm.sh/":                   {"internal/helm"},
		"sigs.k8s.io/kind/":          {"environments/kind"},
		"github.com/testcontainers":  {"environments/k3s", "apphost/containers", "internal/docker"},
		module + "internal/docker":   {"environments/k3s", "apphost/containers"},
		"k8s.io/kubernetes":          nil,
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], module)
		for _, imported := range paths[1:] {
			for prefix, allowed := range importers {
				if strings.HasPrefix(imported, prefix) && !strings.HasPrefix(imported, module+"environments/internal/") &&
					!slices.ContainsFunc(allowed, func(a string) bool { return strings.HasPrefix(from, a) }) {
					t.Errorf("%s imports %s", from, imported)
				}
			}
		}
	}
}
