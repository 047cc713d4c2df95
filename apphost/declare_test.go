package apphost_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestMistakesAreReportedTogether(t *testing.T) {
	h := newHost(t)
	dir := t.TempDir()
	h.WithDir(dir)
	dev := embedded.AddCluster(h, "dev").WithHelm(environments.Helm{Namespace: "one", ChartName: "Bad"})
	h.AddKubernetesEnvironment("dev", environments.WithContext(""))
	h.AddOperator("My_Operator", ".").RunWithKubernetes(dev, runmode.SkipCRDs(), runmode.WithPersistentCRDs())
	h.AddOperator("a", ".").PublishAsKubernetesOperator(dev, publish.WithNamespace("two"), publish.SkipRBAC(), publish.GenerateRBAC())
	h.AddOperator("a", ".").RunWithKubernetes(nil).WithReplicas(-1).WithEnv("A=B", "").WithImage("not an image")
	h.AddOperator("dev", ".").PublishAsKubernetesManifests().PublishAsKubernetesOperator(apphost.New().AddKubernetesEnvironment("other"))

	err := h.execute("publish", "-o", dir)
	testenv.ErrorContains(t, err, `Helm.ChartName "Bad"`, `the environment "dev" is already declared at declare_test.go:`, "WithContext",
		`"My_Operator" cannot name an operator`, "skip and persistent conflict", `"two" conflicts with "one"`, "SkipRBAC()",
		`the operator "a" is already declared`, "environment is nil", "-1 replicas", `"A=B"`, `"not an image"`, "one folder", `"other" was not added`)
	for _, line := range strings.Split(err.Error(), "\n")[1:] {
		if !regexp.MustCompile(`^  declare_test.go:\d+: `).MatchString(line) {
			t.Errorf("no file and line in %q", line)
		}
	}
	if written, _ := os.ReadDir(dir); len(written) > 0 {
		t.Errorf("it wrote %v", written)
	}
}

func TestMissingFolder(t *testing.T) {
	h := newHost(t)
	h.AddOperator("op", "../nowhere").RunWithKubernetes(h.AddEnvironment("dev", forbidden{t}))
	testenv.ErrorContains(t, h.execute("run"), "declare_test.go:", "there is no folder", string(filepath.Separator)+"nowhere")
}

// forbidden is a provider that nothing may connect to.
type forbidden struct{ t *testing.T }

func (f forbidden) Connect(_ context.Context, req environments.Request) (*environments.Cluster, error) {
	f.t.Errorf("the environment %s was connected to", req.Name)
	return nil, environments.ErrNoCluster
}

func TestExitCodes(t *testing.T) {
	for line, want := range map[string]int{
		"": 0, "version": 0, "version --json": 0, "completion bash": 0, "run --help": 0, "run -- true": 0,
		"rnu": 2, "run --nope": 2, "run true": 2, "run --": 2, "publish extra": 2, "completion nope": 2,
		"run -- no-such-program": 1, "run -- false": 1,
	} {
		h := newHost(t)
		if err := h.execute(strings.Fields(line)...); apphost.ExitCode(err) != want {
			t.Errorf("%q: exit %d (%v), want %d", line, apphost.ExitCode(err), err, want)
		}
	}
}
