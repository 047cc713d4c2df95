package launch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project/code"
	"github.com/operatorhost/operatorhost/internal/project/program"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// Evidence takes a name and a value together, so each case has only one of the two.
func TestAValueWithNoEvidenceArrivesByteForByte(t *testing.T) {
	plainNames := []string{"limit", "max-size", "report", "support", "timeout", "db-port", "redis-addr", "upstream", "key", "region", "binding", "dir", "leader", "metrics-scrape-port-name", "proxy-addr"}
	tellingNames := []string{"metrics-port", "webhook-port", "health-probe-bind-address", "listen", "leader-elect", "tls-cert-file", "cert-dir", "webhook-host"}
	tellingValues := []string{"9090", "443", ":9090", "0.0.0.0:80", "localhost:6379", "true", "/etc/other/a.crt", "/etc/opx", "65535", "key.pem", "1"}
	plainValues := []string{"65536", "1073741824", "070", "8080s", "80,443", " 8080", ":99999", "example.com:80", "+80", "yes please", "a=b", "é\n\t", "%s$", "etc/op"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...[]string) string {
		all := slices.Concat(from...)
		return all[random.IntN(len(all))]
	}
	base := input(t, Input{Webhooks: true, WebhookPorts: []int32{9443}, Metrics: true}, `{ports: [{containerPort: 8080}], volumeMounts: [{name: conf, mountPath: /etc/op}]}`)
	for round := range 300 {
		in := base
		in.Project, in.Help = base.Project.Clone(), Help{}
		c := in.Project.Container()
		var env []string
		for i := range 1 + random.IntN(8) {
			name, value := pick(plainNames), pick(tellingValues, plainValues, []string{strconv.FormatUint(random.Uint64()>>random.IntN(47)|1<<16, 10)})
			if random.IntN(3) == 0 {
				name, value = pick(tellingNames), pick(plainValues)
			}
			switch variable := strings.ToUpper(strings.ReplaceAll(name, "-", "_")); random.IntN(4) {
			case 0:
				c.Args = append(c.Args, "--"+name+"="+value)
			case 1:
				c.Args = append(c.Args, "-"+name, value)
			case 2:
				in.Help[fmt.Sprint("x", i, "-", pick(plainNames))] = Flag{Default: value}
			case 3:
				if !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == variable }) {
					c.Env, env = append(c.Env, corev1.EnvVar{Name: variable, Value: value}), append(env, variable+"="+value)
				}
			}
		}
		plan, err := Derive(t.Context(), in)
		testenv.Must(t, err)
		if !slices.Equal(plan.Args, c.Args) || !slices.Equal(plan.Env[:len(env)], env) || plan.Summary() != "" {
			t.Fatalf("round %d: the pod has %q and %q, and the process %q and %q", round, c.Args, env, plan.Args, plan.Env)
		}
	}
}

func TestHelpAboutAnotherServerMovesNoPort(t *testing.T) {
	help := Help{"db-port": {Listens: true}, "redis-addr": {Listens: true, Default: "localhost:6379"}, "grpc-port": {Listens: true}}
	plan, err := Derive(t.Context(), input(t, Input{Help: help}, `args: [--db-port=5432, --grpc-port=9000]`))
	testenv.Must(t, err)
	if len(plan.Args) != 2 || plan.Args[0] != "--db-port=5432" || plan.Args[1] == "--grpc-port=9000" {
		t.Errorf("got %q", plan.Args)
	}
}

func TestOnlyTheContainersArgumentsAreExpanded(t *testing.T) {
	layout := program.Layout{Args: []string{"$(A)$$"}}
	plan, err := Derive(t.Context(), input(t, Input{Layout: layout}, `{args: ["$(A)"], env: [{name: A, value: a}]}`))
	testenv.Must(t, err)
	if !slices.Equal(plan.Args, []string{"$(A)$$", "a"}) {
		t.Errorf("got %q", plan.Args)
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		testenv.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func read(t *testing.T, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	testenv.Must(t, err)
	return string(data)
}

func TestTheSourceOffersFieldsAndVariables(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{
		"go.mod":  "module op.test/op\n",
		"main.go": "package main\nimport _ \"op.test/op/api/v1\"\nvar _ = \"SOME_PORT\"\n",
		"api/v1/types.go": "package v1\ntype Configuration struct { Manager `json:\",inline\"` }\ntype Manager struct { Webhook *Hook `json:\"webhook\"` }\n" +
			"type Hook struct {\nPort *int `json:\"port,omitempty\"`\nCertDir string `json:\"certDir\"`\n}\n",
	})
	in := input(t, Input{Webhooks: true, WebhookPorts: []int32{9443}}, `volumeMounts: [{name: settings, mountPath: /etc/op}]`)
	in.Code = new(code.Reader).Read(dir)
	plan, err := Derive(t.Context(), in)
	testenv.Must(t, err)
	testenv.Contains(t, read(t, in.Root, "etc/op/op.yaml"), "# Mine.", "leaderElect: false", "port: 5000",
		fmt.Sprintf("port: %d\n", plan.LocalPort(9443)), "certDir: "+in.Root)
	if operand := read(t, in.Root, "etc/op/operand.yaml"); operand != "metrics: {port: 9187}" || plan.LocalPort(9443) == 9443 || len(plan.Env) != 2 {
		t.Errorf("the other file holds %q; the plan is %+v", operand, plan)
	}

	write(t, dir, map[string]string{"env.go": "package main\ntype c struct { Dir string `env:\"WEBHOOK_CERT_DIR\"` }\n"})
	in = input(t, Input{Webhooks: true, WebhookPorts: []int32{9443}, Code: new(code.Reader).Read(dir)}, `volumeMounts: [{name: cert, mountPath: /run/hook}]`)
	plan, err = Derive(t.Context(), in)
	testenv.Must(t, err)
	testenv.Contains(t, strings.Join(plan.Env, " "), "WEBHOOK_CERT_DIR="+filepath.Join(in.Root, "run", "hook"))
	testenv.Contains(t, plan.Summary(), "WEBHOOK_CERT_DIR (the run's certificate)")
}

func TestTheImagesFilesAreWithinReach(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	dir := t.TempDir()
	write(t, dir, map[string]string{"assets/page.txt": "page", "other.txt": "other", "built": "program", "main.go": "package main\nconst _ = \"/fixed/page.txt\"\n", "go.mod": "module m\n"})
	layout := program.Layout{
		Dockerfile: "Dockerfile", WorkDir: "/app", Path: "/app/op", Copies: []string{"/app/copies/op_${TARGETARCH}"},
		Files:   []program.File{{From: filepath.Join(dir, "assets"), To: "/app/templates"}, {From: filepath.Join(dir, "assets"), To: "/fixed"}},
		Missing: []program.File{{From: "Dockerfile:9", To: "/bin/tool"}},
	}
	in := input(t, Input{Layout: layout, Dir: dir, Program: filepath.Join(dir, "built"), Code: new(code.Reader).Read(dir)},
		`{args: [--page=/app/templates/page.txt], volumeMounts: [{name: conf, mountPath: /app/templates/conf}]}`)
	plan, err := Derive(t.Context(), in)
	testenv.Must(t, err)
	got := []string{
		read(t, plan.Dir, "templates/page.txt"), read(t, plan.Dir, "other.txt"), read(t, plan.Dir, "copies/op_"+runtime.GOARCH),
		read(t, filepath.Dir(plan.Program), "templates/page.txt"), read(t, strings.TrimPrefix(plan.Args[0], "--page=")),
	}
	if written, _ := os.ReadDir(filepath.Join(dir, "assets")); strings.Join(got, " ") != "page other program page page" || len(written) != 1 {
		t.Errorf("the process finds %q, and the project's folder holds %v", got, written)
	}
	testenv.Contains(t, strings.Join(plan.Warnings, "\n"), "/bin/tool (Dockerfile:9)", "main.go:2 names /fixed")
}

func TestAUsersOwnFileIsNotTakenForTheContainers(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	write(t, dir, map[string]string{"mine.yaml": ""})
	in := input(t, Input{}, fmt.Sprintf(`{args: ["--config=%[1]s/mine.yaml", "--out=%[1]s/new"], volumeMounts: [{name: shared, mountPath: %[1]q}]}`, dir))
	in.Project.Given = in.Project.Container().Args
	plan, err := Derive(t.Context(), in)
	testenv.Must(t, err)
	if plan.Args[0] != in.Project.Given[0] || !strings.Contains(plan.Args[1], in.Root) {
		t.Errorf("got %q", plan.Args)
	}
}

func TestLikelyCause(t *testing.T) {
	in := input(t, Input{}, `{args: [--data=/shared/data.json, --listen=:80], volumeMounts: [{name: shared, mountPath: /shared}]}`)
	pod := &in.Project.Deployment.Spec.Template.Spec
	pod.InitContainers = []corev1.Container{{Name: "filler", VolumeMounts: []corev1.VolumeMount{{Name: "shared", MountPath: "/out"}}}}
	other, err := manifest.Parse([]byte("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}}"), "agent.yaml")
	testenv.Must(t, err)
	in.Project.Objects, in.Project.WorkloadGenerated = append(in.Project.Objects, other...), true
	plan, err := Derive(t.Context(), in)
	testenv.Must(t, err)
	testenv.Contains(t, strings.Join(plan.Warnings, "\n"), "do not run (DaemonSet agent)")
	testenv.Contains(t, plan.LikelyCause([]string{"a server is required"}), "no workload", "--arg")
	testenv.Contains(t, plan.LikelyCause([]string{"open " + in.Root + "/shared/data.json: no such file"}), `the container "filler"`, "--arg=--data= ")
	testenv.Contains(t, plan.LikelyCause([]string{`invalid value "x" for flag -listen`}), "apphost set --listen", "its name says")
	if cause := plan.LikelyCause([]string{"Usage:", "  -listen string", "no database"}); cause != "" {
		t.Errorf("an unrelated failure is put down to: %s", cause)
	}
}
