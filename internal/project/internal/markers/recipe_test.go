package markers

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/project/internal/makefile"
)

func TestParseRecipe(t *testing.T) {
	const stock = "rbac>config/rbac crd>config/crd/bases webhook>config/webhook [./...]; object>config/object [./...]; "
	for _, tt := range []struct {
		name, makefile, calls string
		more                  bool
	}{
		{"stock", stockMakefile, stock, false},
		{"from Windows", "\ufeff" + strings.ReplaceAll(stockMakefile, "\n", "\r\n"), stock, false},
		{"comments and continued lines",
			"manifests:\n\t# it's $(here)\n\t@$(CONTROLLER_GEN) \\\n\t\tcrd output:dir=out\\\n\t\tpaths=\"{./api/..., ./pkg/...}\"\n",
			"crd>out [./api/... ./pkg/...]; ", false},
		{"variables", "OPT ?= \"crd:maxDescLen=0\"\nOUT := $(CURDIR)/a\nOUT ?= b\nmanifests:\n\t${CONTROLLER_GEN} $(OPT) output:crd:dir=$(OUT)\n",
			"crd>./a [.]; ", false},
		{"go tool", "manifests:\n\tgo tool controller-gen crd applyconfiguration:headerFile=x\n", "crd>config/crd [.]; ", false},
		{"another command", "manifests:\n\t$(CONTROLLER_GEN) crd\n\tcp a b\n", "crd>config/crd [.]; ", true},
		{"another prerequisite", "manifests: patch\n\t$(CONTROLLER_GEN) crd\n", "crd>config/crd [.]; ", true},
		{"pipe", "manifests:\n\t$(CONTROLLER_GEN) crd | yq\n", "", true},
		{"shell", "manifests:\n\t$(CONTROLLER_GEN) crd paths=$(shell ls)\n", "", true},
		{"conditional", "ifdef X\nP = ./a\nendif\nmanifests:\n\t$(CONTROLLER_GEN) crd paths=$(P)\n", "", true},
		{"circular", "P = $(P)\nmanifests:\n\t$(CONTROLLER_GEN) crd paths=$(P)\n", "", true},
		{"unknown generator", "manifests:\n\t$(CONTROLLER_GEN) schemapatch:manifests=a\n", "", true},
		{"outside", "manifests:\n\t$(CONTROLLER_GEN) crd paths=../api/...\n", "", true},
		{"other targets", "crds:\n\t$(CONTROLLER_GEN) crd\n", "", false},
	} {
		r := readRecipe(makefile.Parse([]byte(tt.makefile)))
		r.checkPaths(&source{module: "example.com/op"})
		var calls strings.Builder
		for _, c := range r.calls {
			for _, g := range c.generators {
				fmt.Fprintf(&calls, "%s>%s ", g.name, filepath.ToSlash(g.dir))
			}
			fmt.Fprintf(&calls, "%v; ", c.paths)
		}
		if calls.String() != tt.calls || (r.more != "") != tt.more {
			t.Errorf("%s: got %q, and more is %q", tt.name, calls.String(), r.more)
		}
	}
}

func TestCallReads(t *testing.T) {
	pkg := sourcePackage{importPath: "example.com/op/api/v1", dir: filepath.FromSlash("/op/api/v1")}
	for pattern, want := range map[string]bool{
		"./...": true, "./api/...": true, "./api/v1/...": true, "./api/v1/": true, "example.com/op/api/...": true,
		".": false, "./api": false, "./ap/...": false, "./pkg/...": false,
	} {
		if got := (call{paths: []string{pattern}}).reads(filepath.FromSlash("/op"), pkg); got != want {
			t.Errorf("%s: got %v", pattern, got)
		}
	}
}
