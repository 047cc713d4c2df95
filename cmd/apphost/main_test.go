//go:build unix

package main

import (
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func filesIn(t *testing.T, dir string) []string {
	var names []string
	testenv.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name == "apphost-output" {
			return fs.SkipDir
		}
		names = append(names, name)
		return err
	}))
	return names
}

func TestImplicitAppHostWritesOnlyItsOutput(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	before := filesIn(t, p.Dir)
	start(t, p.Dir, "run", "--seed", "seed.yaml", "--namespace", "mine", "--env", "GREETING=a=b", "--", "sh", "-c", "exit 3").
		expect(3, "embedded", "namespace=mine greeting=a=b", "Created Widget seeded")
	start(t, filepath.Dir(p.Dir), "--project", "widget", "publish", "-o", "widget/apphost-output").expect(0)
	testenv.Contains(t, p.Read("apphost-output/chart/Chart.yaml"), "name: widget")
	testenv.Contains(t, p.Read("apphost-output/chart/values.yaml"), "name: controller")
	if after := filesIn(t, p.Dir); !slices.Equal(after, before) {
		t.Errorf("the project went from %v to %v", before, after)
	}
}

func TestSignalsTearDownInOrder(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(s.String(), func(t *testing.T) {
			if s == syscall.SIGHUP && signal.Ignored(s) {
				t.Skip("the run would inherit that SIGHUP is ignored")
			}
			t.Parallel()
			in := widget.New(t).In(testenv.Config(t))
			run := start(t, in.Dir, "run", "--context", "SHARED", "--seed", "seed.yaml").ready()
			in.AwaitSeen("seeded", "first:3")
			run.signal(s).expect(0, "[widget] stopping\nRemoved CRD widgets."+in.Group, "skipped the finalizers").awaitOperatorsGone()
			if in.CRD() != nil {
				t.Error("the CRD is still there")
			}
		})
	}
}

func TestBadCommandLines(t *testing.T) {
	t.Parallel()
	dir := widget.New(t).Dir
	start(t, dir, "run", "--crds", "forever").expect(2, "ephemeral, persistent, require, skip")
	start(t, dir, "run", "--namespace", "No").expect(2, "--namespace")
	start(t, dir, "run", "--context=").expect(2, "--context is empty")
	start(t, dir, "run", "--apphost", ".", "--project", ".").expect(2, "conflict")
	start(t, dir, "publsh").expect(2, "did you mean publish?")
	start(t, dir, "run", "--apphost", ".").expect(1, "holds no AppHost")
	start(t, dir, "run", "--project", "nowhere").expect(1, "there is no folder")
	start(t, dir, "run", "--context", "absent").expect(1, `"absent"`)
	start(t, dir, "deploy").expect(1, "--context")
	start(t, t.TempDir(), "run").expect(1, "no main package")
	start(t, dir, "init", "--namespace", "Mine").expect(2, "--namespace")
	start(t, t.TempDir(), "init").expect(1, "not a Go project")
}

func TestInitWritesAnAppHostThatBuilds(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("go.work", "go 1.26\n\nuse .\n")
	startWith(t, p.Dir, offline, "init").expect(0, "main.go")
	written := p.Read("apphost/go.mod")
	start(t, p.Dir, "init").expect(1, "already exists")

	// As in a fresh clone, which has no state folder.
	testenv.Must(t, os.RemoveAll(filepath.Join(p.Dir, "apphost", ".apphost")))
	start(t, p.Dir, "run", "--", "sh", "-c", "exit 4").expect(4, "Building the AppHost", "[widget] started")
	start(t, t.TempDir(), "--apphost", filepath.Join(p.Dir, "apphost"), "publish", "--json").expect(0, `"chart"`)
	if p.Read("apphost/go.mod") != written || p.Read("apphost/.apphost/.gitignore") != "*\n" {
		t.Error("go.mod changed, or the state folder does not ignore itself")
	}

	p.Edit("apphost/main.go", "apphost.New()", `apphost.New().WithStateDir("../state").WithCommands(func(root *cobra.Command) {
		root.AddCommand(&cobra.Command{Use: "greet", Short: "Say hello", Run: func(*cobra.Command, []string) {}})
	})`)
	p.Edit("apphost/main.go", "import (", `import ("github.com/spf13/cobra"`)
	start(t, p.Dir, "help").expect(0, "Say hello")
	start(t, p.Dir, "__complete", "gre").expect(0, "greet\t")
	start(t, p.Dir, "help", "init").expect(0, "Init writes")
	run := start(t, p.Dir, "run").ready()
	start(t, p.Dir, "stop").expect(0)
	run.expect(0)

	p.Edit("apphost/main.go", "app.Run()", "app.Rn()")
	start(t, p.Dir, "run").expect(1, "main.go:", "app.Rn undefined")
	start(t, p.Dir, "version").expect(0, "apphost ")
	start(t, p.Dir, "help").expect(0, "own commands are left out", "publish")
}
