package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

// stalledGo puts a go command on the PATH that never ends. It returns the variables for that, and a wait until the command has begun.
func stalledGo(t *testing.T) (env []string, awaitStart func()) {
	bin := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ntouch \"$TMPDIR/work\" '%s/started'\nexec sleep 600\n", bin)
	// A process forked meanwhile would hold the file open, and the script could not start.
	syscall.ForkLock.RLock()
	err := os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o700)
	syscall.ForkLock.RUnlock()
	testenv.Must(t, err)
	return []string{"PATH=" + bin + ":" + os.Getenv("PATH")}, func() {
		testenv.Eventually(t, "the go command to start", func() error { return os.Remove(filepath.Join(bin, "started")) })
	}
}

func TestTheLauncherHonoursSignals(t *testing.T) {
	t.Parallel()
	project, temp := t.TempDir(), t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(project, "go.mod"), []byte("module example.com/operator\n"), 0o600))
	env, awaitGo := stalledGo(t)
	env = append(env, "TMPDIR="+temp)

	initial := startWith(t, project, env, "init")
	awaitGo()
	initial.signal(syscall.SIGTERM).expect(1, "interrupted after writing", "go mod tidy")

	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		// Under nohup the program inherits that, and is right to go on.
		if s == syscall.SIGHUP && signal.Ignored(s) {
			continue
		}
		// The shell makes it a script's background job, with SIGINT ignored.
		build := startCommand(t, exec.Command("sh", "-c", `trap '' INT; exec "$0" run`, self(t)), project, env)
		awaitGo()
		build.signal(s).release()
		awaitNoProcess(t, "TMPDIR="+temp)
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("after %s, %s is left", s, left[0].Name())
		}
	}
}

func TestARunUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	in := widget.New(t).In(testenv.Config(t))
	kubeconfig, context := testenv.Kubeconfig(t)
	run := startCommand(t, exec.Command("nohup", self(t), "run", "--context", context), in.Dir, []string{"KUBECONFIG=" + kubeconfig}).ready()
	run.signal(syscall.SIGHUP)
	start(t, in.Dir, "restart", "widget").expect(0)
	start(t, in.Dir, "wait", "widget").expect(0)
	run.signal(syscall.SIGTERM).expect(0)
}
