//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

// offline keeps init from tidying, and the AppHost must build all the same.
var offline = []string{"GOPROXY=off"}

func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-euc", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), offline...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// commitAndClone returns what a teammate gets.
func commitAndClone(t *testing.T, dir string) string {
	t.Helper()
	clone := filepath.Join(t.TempDir(), "widget")
	shell(t, dir, `git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm x && git clone -q . "$1"`, clone)
	return clone
}

// controllerGenSees returns the packages that controller-gen takes paths=./... for.
func controllerGenSees(t *testing.T, dir string) (names []string, err error) {
	t.Helper()
	roots, err := loader.LoadRootsWithConfig(&packages.Config{Dir: dir, Env: append(os.Environ(), offline...)}, "./...")
	for _, root := range roots {
		names = append(names, filepath.Base(root.PkgPath))
		if len(root.Errors) > 0 {
			err = root.Errors[0]
		}
	}
	return names, err
}

func TestACommittedAppHostLeavesTheProjectsToolsAlone(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]map[string]string{
		"a module":    {".gitignore": "\ufeffbin\r\n*.out"},
		"a workspace": {"go.work": "go 1.26\n\nuse .\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := widget.New(t)
			for name, text := range files {
				p.Write(name, text)
			}
			before, err := controllerGenSees(t, p.Dir)
			testenv.Must(t, err)
			startWith(t, p.Dir, offline, "init").expect(0, ".gitignore to add apphost-output/")
			for _, private := range []string{"apphost/.env", "apphost-output/a", "apphost/apphost-output/a", "apphost-release/a"} {
				p.Write(private, "text")
			}
			clone := commitAndClone(t, p.Dir)
			if taken := shell(t, clone, `git ls-files | grep -E 'env$|/a$' || true`); taken != "" {
				t.Errorf("git has taken %s", taken)
			}
			// The author's folder also has the unpacked library.
			for _, dir := range []string{clone, p.Dir} {
				if after, err := controllerGenSees(t, dir); err != nil || !reflect.DeepEqual(after, before) {
					t.Errorf("in %s controller-gen loads %v in place of %v: %v", dir, after, before, err)
				}
			}
			if was := files[".gitignore"]; was != "" && p.Read(".gitignore") != was+"\r\napphost-output/\r\napphost-release/\r\n" {
				t.Errorf("the .gitignore is now %q", p.Read(".gitignore"))
			}
		})
	}
}

func TestInitCarriesFlagsOverIntoADeclarationThatATestCanUse(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("my seeds/a.yaml", "{apiVersion: example.test/v1, kind: Widget, metadata: {name: seeded}, spec: {size: 1}}")
	flags := []string{
		"--name=gadget", "--namespace=mine", "--manifests=deploy", "--main=.", "--tags=a,b", "--seed=my seeds", "--simulate-nodes",
		"--env=GREETING=\"kind\" `and`\n{{x}}", "--ldflags=-X main.stamp=carried",
	}
	start(t, p.Dir, append(flags, "publish", "-o", "implicit")...).expect(0)
	startWith(t, p.Dir, offline, append(flags, "init")...).expect(0, "replace any secret")
	start(t, p.Dir, "publish", "-o", "declared").expect(0)
	implicit, declared := testenv.ReadFolder(t, filepath.Join(p.Dir, "implicit", "chart")), testenv.ReadFolder(t, filepath.Join(p.Dir, "declared", "kind"))
	if !reflect.DeepEqual(implicit, declared) || len(declared) == 0 {
		t.Errorf("the flags give another chart than this does:\n%s", p.Read("apphost/main.go"))
	}

	p.Write("apphost/main_test.go", `package main

import (
	"testing"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/apphost/apphosttest"
)

func TestItRuns(t *testing.T) {
	app := apphost.New()
	declare(app)
	apphosttest.Start(t, app).WaitForLog("gadget", "stamp=carried namespace=mine")
}`)
	testenv.Contains(t, shell(t, p.Dir, "go test -C apphost -vet=off -ldflags='-s -w' -v ."), "--- PASS: TestItRuns")
}

func TestInitCarriesEveryFlagOver(t *testing.T) {
	plain := asCode(&implicit{project: "/widget"})
	values := map[string]string{"cluster": "kind", "env": "A=b", "keep": "true", "simulate-nodes": "true"}
	new(implicit).declarationFlags().VisitAll(func(flag *pflag.Flag) {
		i := &implicit{project: "/widget"}
		value, special := values[flag.Name]
		if !special {
			value = "other"
		}
		testenv.Must(t, i.declarationFlags().Set(flag.Name, value))
		if flag.Name == "crds" {
			i.policy = crdlifecycle.Skip
		}
		if reflect.DeepEqual(asCode(i), plain) {
			t.Errorf("init drops --%s", flag.Name)
		}
	})
}

func TestInitWritesCodeThatCompilesForEachCluster(t *testing.T) {
	t.Parallel()
	for flags, environment := range map[string]string{
		"--cluster=k3s --keep --chart-extras=x --chart-set=a=b --chart-values=v.yaml": `k3s.AddCluster(app, "k3s", k3s.WithKeep())`,
		"--context=Team/Prod --crds=require --workload=w --container=c --arg=-v":      `AddEnvironment("prod", kind.ForContext("Team/Prod"))`,
		"--keep --kubernetes=1.35": `embedded.AddCluster(app, "embedded", embedded.WithPersistentData(), embedded.WithKubernetesVersion("1.35"))`,
	} {
		p := widget.New(t)
		startWith(t, p.Dir, offline, append(strings.Fields(flags), "init")...).expect(0)
		testenv.Contains(t, p.Read("apphost/main.go"), environment)
		shell(t, p.Dir, "go list -C apphost -export .")
	}
}
