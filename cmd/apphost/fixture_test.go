//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

// beMain makes the test binary the apphost program, which spares linking it twice.
const beMain = "APPHOST_TEST_BE_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(beMain) != "" {
		main()
	}
	testenv.Main(m)
}

// program is one process of the apphost program.
type program struct {
	*exec.Cmd
	t        *testing.T
	out, log *testenv.Output
	// wait returns the exit code.
	wait func() int
	// release lets the test's waits go on after the program has ended.
	release func()
}

// start runs the program in dir, with a kubeconfig that holds only the shared cluster.
func start(t *testing.T, dir string, args ...string) *program {
	t.Helper()
	kubeconfig, context := testenv.Kubeconfig(t)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, "SHARED", context)
	}
	return startWith(t, dir, []string{"KUBECONFIG=" + kubeconfig}, args...)
}

func startWith(t *testing.T, dir string, env []string, args ...string) *program {
	t.Helper()
	return startCommand(t, exec.Command(self(t), args...), dir, env)
}

func self(t *testing.T) string {
	path, err := os.Executable()
	testenv.Must(t, err)
	return path
}

func startCommand(t *testing.T, cmd *exec.Cmd, dir string, env []string) *program {
	t.Helper()
	args := cmd.Args[1:]
	p := &program{Cmd: cmd, t: t, out: &testenv.Output{}, log: &testenv.Output{}}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, p.out, p.log
	cmd.Env = append(append(os.Environ(), beMain+"=1", "PWD="+dir), env...)
	testenv.Must(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	p.release = testenv.WhileRunning(t, "apphost "+strings.Join(args, " "), ended)
	p.wait = func() int {
		p.release()
		<-ended
		return cmd.ProcessState.ExitCode()
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		p.wait()
		if t.Failed() {
			t.Logf("apphost %s printed:\n%s%s", strings.Join(args, " "), p.log, p.out)
		}
	})
	return p
}

// expect waits for the program and checks its exit code and that it printed each part.
func (p *program) expect(code int, parts ...string) *program {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Fatalf("%v exited with %d, want %d", p.Args[1:], got, code)
	}
	testenv.Contains(p.t, p.out.String()+p.log.String(), parts...)
	return p
}

func (p *program) ready() *program {
	p.t.Helper()
	waiter := startWith(p.t, p.Dir, p.Env, "wait")
	go func() {
		p.wait()
		_ = waiter.Process.Kill()
	}()
	waiter.expect(0)
	return p
}

func (p *program) signal(s os.Signal) *program {
	p.t.Helper()
	testenv.Must(p.t, p.Process.Signal(s))
	return p
}

// awaitOperatorsGone waits until no process that said it had started is left.
func (p *program) awaitOperatorsGone() {
	p.t.Helper()
	for _, m := range regexp.MustCompile(`started pid=(\d+)`).FindAllStringSubmatch(p.log.String(), -1) {
		pid, _ := strconv.Atoi(m[1])
		testenv.Eventually(p.t, "the operator to be gone", func() error {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			if syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") {
				return errors.New("it is running")
			}
			return nil
		})
	}
}
