//go:build unix

package delve

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

const (
	// loopLine is the line of testdata/main.go that runs again and again.
	loopLine     = 31
	hostVariable = "DELVE_TEST_PROGRAM"
)

// TestMain plays an AppHost that is going to be killed, when asked to.
func TestMain(m *testing.M) {
	if program := os.Getenv(hostVariable); program != "" {
		cmd := exec.Command(program, "stubborn")
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		s, err := Start(cmd, os.Args[1], os.Args[2])
		if err == nil {
			err = s.Wait()
		}
		panic(err)
	}
	os.Exit(m.Run())
}

func TestSession(t *testing.T) {
	dlv := testenv.RequireDelve(t)
	dir, err := filepath.Abs("testdata")
	testenv.Must(t, err)
	program := filepath.Join(t.TempDir(), "an operator")
	testenv.Must(t, gobuild.Build(t.Context(), gobuild.Spec{Dir: dir, Output: program, Debug: true, LDFlags: []string{"-s"}, Env: []string{"GOFLAGS=-trimpath -buildvcs=false"}}))
	source := filepath.Join(dir, "main.go")
	// Each session takes the address that the last one freed.
	address := testenv.FreeAddress(t)
	start := func(t *testing.T, args ...string) (*Session, *testenv.Output) {
		out, cmd := &testenv.Output{}, exec.Command(program, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, out, out
		cmd.Env = []string{"GREETING=hello", "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
		s, err := Start(cmd, dlv, address)
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		t.Cleanup(func() { s.Stop(0) })
		return s, out
	}
	stopsInOrder := func(t *testing.T, s *Session, out *testenv.Output) {
		if killed := s.Stop(time.Minute); killed || s.Wait() != nil {
			t.Errorf("killed: %v, error: %v", killed, s.Wait())
		}
		testenv.Contains(t, out.String(), "stopping")
	}

	t.Run("runs at once and gets SIGTERM", func(t *testing.T) {
		s, out := start(t, "serve", "--listen", "two words")
		out.Await(t, "started")
		testenv.Contains(t, out.String(), fmt.Sprintf("pid=%d ", s.PID()), `["--listen" "two words"] hello `+dir, "127.0.0.1:")
		stopsInOrder(t, s, out)
	})
	t.Run("stops while halted at a breakpoint", func(t *testing.T) {
		s, out := start(t, "serve")
		out.Await(t, "started")
		testenv.Attach(t, address).RunTo(source, loopLine)
		stopsInOrder(t, s, out)
	})
	t.Run("follows a restart from the IDE", func(t *testing.T) {
		s, out := start(t, "serve")
		out.Await(t, "started")
		ide := testenv.Attach(t, address)
		ide.RunTo(source, loopLine)
		testenv.Must(t, ide.Call("RPCServer.Restart", struct{}{}, &struct{}{}))
		ide.Go("RPCServer.Command", struct{ Name string }{"continue"}, &struct{}{}, nil)
		out.AwaitCount(t, "started", 2)
		stopsInOrder(t, s, out)
	})
	t.Run("ends with the operator", func(t *testing.T) {
		s, out := start(t, "fail")
		testenv.ErrorContains(t, s.Wait(), "exit status 3")
		testenv.Contains(t, out.String(), "last words")
	})
	t.Run("pauses at a panic and says so", func(t *testing.T) {
		s, out := start(t, "panic")
		out.Await(t, "paused")
		if s.Stop(time.Minute) {
			t.Error("it had to be killed")
		}
		testenv.Contains(t, out.String(), "panic: on purpose")
	})
	t.Run("kills an operator that ignores SIGTERM, and its child", func(t *testing.T) {
		s, out := start(t, "stubborn")
		out.Await(t, "started")
		if !s.Stop(3 * pollInterval) {
			t.Error("Stop reports no kill")
		}
		awaitGone(t, out.String())
	})
	t.Run("nothing survives kill -9", func(t *testing.T) {
		out, host := &testenv.Output{}, exec.Command(os.Args[0], dlv, testenv.FreeAddress(t))
		host.Env = []string{hostVariable + "=" + program, "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
		host.Stdout, host.Stderr, host.WaitDelay = out, out, time.Second
		testenv.Must(t, host.Start())
		t.Cleanup(func() { _ = host.Process.Kill() })
		out.Await(t, "started")
		testenv.Must(t, host.Process.Kill())
		_ = host.Wait()
		awaitGone(t, out.String())
	})
	t.Run("says what is wrong", func(t *testing.T) {
		taken, err := net.Listen("tcp", "127.0.0.1:0")
		testenv.Must(t, err)
		defer taken.Close()
		_, err = Start(exec.Command(program), dlv, taken.Addr().String())
		testenv.ErrorContains(t, err, taken.Addr().String(), "--debug=ADDRESS")
		cmd := exec.Command(source)
		cmd.Env = []string{"HOME=" + t.TempDir()}
		_, err = Start(cmd, dlv, address)
		testenv.ErrorContains(t, err, "could not start the operator")
	})
}

func awaitGone(t *testing.T, output string) {
	t.Helper()
	ids := regexp.MustCompile(`(?:pid|debugger|child)=(\d+)`).FindAllStringSubmatch(output, -1)
	if len(ids) != 3 {
		t.Fatalf("want three process IDs in:\n%s", output)
	}
	for _, id := range ids {
		pid, _ := strconv.Atoi(id[1])
		testenv.Eventually(t, id[0]+" to end", func() error {
			// In a container, nobody may collect an orphan that has died.
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			if syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") {
				return fmt.Errorf("it is there: %s", stat)
			}
			return nil
		})
	}
}

func TestFindLooksInGOBINAndExplainsAFailedBuild(t *testing.T) {
	goProgram, err := exec.LookPath("go")
	testenv.Must(t, err)
	path, bin := t.TempDir(), t.TempDir()
	testenv.Must(t, os.Symlink(goProgram, filepath.Join(path, "go")))
	for name, value := range map[string]string{"PATH": path, "GOBIN": bin, "GOPROXY": "off",
		"GOPATH": t.TempDir(), "GOMODCACHE": t.TempDir(), "XDG_CACHE_HOME": t.TempDir()} {
		t.Setenv(name, value)
	}
	_, err = Find(t.Context(), nil)
	testenv.ErrorContains(t, err, "put dlv on PATH", "GOPROXY=off")

	want := filepath.Join(bin, "dlv")
	testenv.Must(t, os.WriteFile(want, nil, 0o755))
	if got, err := Find(t.Context(), nil); got != want {
		t.Errorf("found %q and error %v, want %s", got, err, want)
	}
}
