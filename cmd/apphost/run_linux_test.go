package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

// controlPlaneOf finds the process that is a run's embedded cluster.
func controlPlaneOf(t *testing.T, run *program) int {
	t.Helper()
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", run.Process.Pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if program, _ := os.Readlink("/proc/" + child + "/exe"); strings.Contains(program, "control-plane") {
				pid, _ := strconv.Atoi(child)
				return pid
			}
		}
	}
	t.Fatal("the run has no control plane among its children")
	return 0
}

func TestADeadEmbeddedClusterEndsTheRunWithAFailure(t *testing.T) {
	t.Parallel()
	dir := widget.New(t).Dir
	run := startWith(t, dir, nil, "run", "--", "sleep", "3600").ready()
	testenv.Must(t, syscall.Kill(controlPlaneOf(t, run), syscall.SIGKILL))
	run.expect(1, "error: environment", "has died").awaitOperatorsGone()
}

// stalled starts the program with a pipe for its output, and returns a function that waits until the pipe is full.
func stalled(t *testing.T, dir string, args ...string) (cmd *exec.Cmd, awaitFull func()) {
	t.Helper()
	reader, writer, err := os.Pipe()
	testenv.Must(t, err)
	self, err := os.Executable()
	testenv.Must(t, err)
	kubeconfig, _ := testenv.Kubeconfig(t)
	cmd = exec.Command(self, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, writer, writer
	cmd.Env = append(os.Environ(), beMain+"=1", "PWD="+dir, "KUBECONFIG="+kubeconfig)
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), reader.Close(), writer.Close() })
	return cmd, func() {
		testenv.Eventually(t, "the pipe to be full", func() error {
			if n, err := unix.Poll([]unix.PollFd{{Fd: int32(writer.Fd()), Events: unix.POLLOUT}}, 0); n > 0 || err != nil {
				return os.ErrExist
			}
			return nil
		})
	}
}

func TestASignalGetsThroughWhenNothingReadsTheOutput(t *testing.T) {
	t.Parallel()
	in := widget.New(t).In(testenv.Config(t))
	in.Edit("main.go", "\t\t\treconcile(api)", `fmt.Printf("%10000d\n", 0); reconcile(api)`)
	run, awaitFull := stalled(t, in.Dir, "run", "--context", testenv.Cluster(t).Kubeconfig.CurrentContext)
	start(t, in.Dir, "wait").expect(0)
	awaitFull()
	// The operator is not held up either.
	_, err := in.Create("later", 1)
	testenv.Must(t, err)
	in.AwaitSeen("later", "first:1")

	for _, args := range [][]string{{"logs", "-f"}, {"events", "--json", "-f"}} {
		follower, awaitFull := stalled(t, in.Dir, args...)
		awaitFull()
		testenv.Must(t, follower.Process.Signal(syscall.SIGTERM))
		testenv.Must(t, follower.Wait())
	}
	testenv.Must(t, run.Process.Signal(syscall.SIGTERM))
	testenv.Must(t, run.Wait())
	if in.CRD() != nil {
		t.Error("the CRD was left")
	}
}

func TestTheNextRunReplacesADeadRunsSecretsAndSeeds(t *testing.T) {
	t.Parallel()
	in := widget.New(t).In(testenv.Config(t))
	in.Write("deploy/secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: first}}")
	start(t, in.Dir, "run", "--context", "SHARED", "--seed", "seed.yaml").ready().signal(syscall.SIGKILL).wait()
	in.Edit("deploy/secret.yaml", "first", "second")
	in.Edit("seed.yaml", "size: 3", "size: 4")
	start(t, in.Dir, "run", "--context", "SHARED", "--seed", "seed.yaml").ready()
	in.AwaitSeen("seeded", "first:4")
	secret, err := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().Secrets(in.Namespace).Get(t.Context(), "token", metav1.GetOptions{})
	if err != nil || string(secret.Data["token"]) != "second" {
		t.Errorf("the Secret holds %q, %v", secret.Data, err)
	}
}
