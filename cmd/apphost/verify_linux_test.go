package main

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/internal/verdict"
)

var verifyRuns = flag.Int("verify-runs", 1, "how often to verify the correct operator")

// verify starts the command with the shortest wait that it allows, and with no kubeconfig.
func verify(t *testing.T, p *widget.Project, bug string, args ...string) *program {
	t.Helper()
	return startWith(t, p.Dir, []string{"KUBECONFIG=/dev/null"}, append([]string{"verify", "--settle=1s", "--env=BUG=" + bug}, args...)...)
}

func (p *program) report() *verdict.Report {
	p.t.Helper()
	var report verdict.Report
	testenv.Must(p.t, json.Unmarshal([]byte(p.out.String()), &report))
	return &report
}

func TestVerifyPassesACorrectOperator(t *testing.T) {
	t.Parallel()
	p := widget.New(t).ForVerify()
	p.Write("config/samples/a-invalid.yaml", strings.Replace(p.Read("seed.yaml"), "size: 3", "size: large", 1))
	// A run of the same project is neither disturbed nor mistaken for verify's.
	live := startWith(t, p.Dir, nil, "run", "--seed=seed.yaml").ready()
	for range *verifyRuns {
		report := verify(t, p, "", "--json").expect(0).report()
		for _, scenario := range []string{"create", "restart", "kill", "conflict", "lost-reply", "delay", "delete", "delete-half-made", "delete-namespace"} {
			if report.Count(scenario, verdict.Passed) == 0 {
				t.Errorf("no case of %s has passed", scenario)
			}
		}
		if got := report.Count("kill", verdict.Passed); got != 5 {
			t.Errorf("it was killed after %d of its 5 writes", got)
		}
		testenv.Contains(t, strings.Join(report.Masked, "\n"), "seeded: data.password", "seeded: status.config", "annotations.checksum")
		testenv.Contains(t, strings.Join(report.Notes, "\n"), "a-invalid.yaml is left out")
	}
	startWith(t, p.Dir, nil, "status", "--json").expect(0, `"ready":true`, `"restarts":0`)
	startWith(t, p.Dir, nil, "stop").expect(0)
	live.expect(0)
}

// Bugs that do not hide each other share a run, and so a cluster and a build.
func TestVerifyFindsEachPlantedBug(t *testing.T) {
	t.Parallel()
	const extra, stuck = "seeded-* is extra: 2 in place of 1", "is stuck: it is held by"
	for bugs, want := range map[string]map[string][]string{
		"loop": {"create": {"hot loop"}},
		"duplicate,delete": {
			"restart":               {"duplicated or replaced", extra},
			"delete:widgets/seeded": {"does not finish", stuck},
		},
		"unrecorded,stale": {
			"kill:create:configmaps/seeded-*":       {"kill the operator after its create of configmaps", extra, "the fault is injected"},
			"lost-reply:create:configmaps/seeded-*": {extra},
			"delay:configmaps":                      {extra},
		},
		"roll,conflict": {
			"restart":                               {"the pods roll", "~ spec.template.metadata.annotations.checksum"},
			"conflict:update:widgets/seeded/status": {`- status.phase: "Ready"`, "A restart mends it", "conflict  update status"},
		},
		"half-made": {"delete-half-made:update:widgets/seeded": {stuck, "the server answered 404"}},
		"namespace": {"delete-namespace": {stuck, "the server answered 403"}},
	} {
		t.Run(bugs, func(t *testing.T) {
			t.Parallel()
			p, args := widget.New(t).ForVerify(), []string{"--junit=out/junit.xml"}
			for id := range want {
				args = append(args, "--case="+id)
			}
			run := verify(t, p, bugs, args...).expect(1, "Timeline of Widget")
			var junit struct {
				Failures int `xml:"failures,attr"`
				Cases    []struct {
					Name    string `xml:"name,attr"`
					Failure string `xml:"failure"`
				} `xml:"testsuite>testcase"`
			}
			testenv.Must(t, xml.Unmarshal([]byte(p.Read("out/junit.xml")), &junit))
			if junit.Failures != len(want) {
				t.Errorf("the JUnit file has %d failures, want %d", junit.Failures, len(want))
			}
			for id, parts := range want {
				testenv.Contains(t, run.out.String(), "FAILED "+id)
				for _, c := range junit.Cases {
					if strings.HasPrefix(c.Name, id) {
						testenv.Contains(t, c.Failure, append(parts, "apphost verify --env=BUG="+bugs+" --settle=1s --case ")...)
					}
				}
			}
			if bugs == "unrecorded,stale" {
				replay(t, p, run.out.String(), want["kill:create:configmaps/seeded-*"])
			}
		})
	}
}

// replay gives the printed command to a shell, and looks at the cluster that it leaves up.
func replay(t *testing.T, p *widget.Project, printed string, want []string) {
	_, command, _ := strings.Cut(printed, "    apphost verify ")
	command, _, _ = strings.Cut(command, "\n")
	run := startCommand(t, exec.Command("sh", "-c", `exec "$0" verify `+command+" --dashboard", self(t)), p.Dir, nil)
	testenv.Eventually(t, "the case to be over", func() error {
		if !strings.Contains(run.log.String(), "Press Ctrl-C") {
			return fmt.Errorf("it has printed %s", run.log)
		}
		return nil
	})
	run.signal(syscall.SIGINT).expect(1, append(want, "Dashboard: http://127.0.0.1")...)
}

func TestVerifyIsFair(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		habit string
		args  []string
		code  int
		want  []string
	}{
		{"slow,leak", []string{"--case=lost-reply:create:secrets/seeded", "--case=delete"}, 0, []string{"Trying it again", "seeded-* is left behind", "Passed: 3 of 3"}},
		{"timer", []string{"--case=kill:create:secrets/seeded", "--case=restart"}, 0, []string{"status.ticks", "Passed: 3 of 3"}},
		{"dial", nil, 3, []string{"Inconclusive: ", "calls a pod or a Service"}},
		{"idle", nil, 3, []string{"Inconclusive: ", "made no write for the seeds"}},
		{"hurried", []string{"--budget=1s"}, 3, []string{"Left untried, as the budget of 1s was spent", "no case was tried of restart"}},
	} {
		t.Run(tc.habit, func(t *testing.T) {
			t.Parallel()
			verify(t, widget.New(t).ForVerify(), tc.habit, tc.args...).expect(tc.code, tc.want...)
		})
	}
}

func TestVerifyUsesNoClusterThatAnAppHostDeclares(t *testing.T) {
	t.Parallel()
	dir, out := t.TempDir(), &testenv.Output{}
	app := apphost.New().WithDir(dir).WithCommands(func(root *cobra.Command) {
		root.SetOut(out)
		root.SetErr(out)
	})
	app.AddOperator("one", widget.New(t).ForVerify().Dir).RunWithKubernetes(embedded.AddCluster(app, "kept", embedded.WithPersistentData()))
	app.AddOperator("two", widget.New(t).ForVerify().Dir).RunWithKubernetes(app.AddKubernetesEnvironment("mine", environments.WithContext("absent")))
	if err := app.Execute(t.Context(), []string{"verify", "--settle=1s", "--case=restart", "--case=kill:two:create:secrets/seeded"}); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	testenv.Contains(t, out.String(), "restart:one", "restart:two", "Passed: 4 of 4")
	if _, err := os.Stat(filepath.Join(dir, ".apphost", "environments")); err == nil {
		t.Error("a persistent cluster's data was opened")
	}
}

func TestVerifyUpgrades(t *testing.T) {
	t.Parallel()
	p := widget.New(t).ForVerify()
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-m", "First"}} {
		if out, err := exec.Command("git", slices.Concat([]string{"-C", p.Dir}, args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	p.Edit("main.go", "server:v1", "server:v2")
	verify(t, p, "", "--from=HEAD", "--case=upgrade").expect(0, "The upgrade rolls the pods of Deployment", `"server:v1" -> "server:v2"`)

	p.Edit("deploy/crd.yaml", "{size: {type: integer}}", "{size: {type: string}}")
	p.Edit("config/samples/widget.yaml", "size: 3", "size: large")
	verify(t, p, "", "--from=HEAD", "--case=upgrade").expect(1, "FAILED upgrade", "no longer validates", "spec.size", "seeded")
	verify(t, p, "", "--from=v9").expect(2, "no such commit")
}

func TestVerifyRefusesBadInput(t *testing.T) {
	t.Parallel()
	p := widget.New(t).ForVerify()
	verify(t, p, "", "--context=mine").expect(2, "only in throw-away embedded clusters")
	verify(t, p, "", "--seed=absent.yaml").expect(2, "there is no file or folder")
	verify(t, p, "", "--case=kil").expect(2, "lost-reply")
	verify(t, p, "", "--dashboard").expect(2, "name it with --case")
	verify(t, p, "", "--help").expect(0, "outside calls are REAL")
}
