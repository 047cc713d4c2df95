//go:build unix

package embedded_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// privateTemp moves the temporary folder to a path that is too long for a socket.
func privateTemp(t *testing.T) string {
	testenv.Cluster(t) // builds the program
	dir := filepath.Join(t.TempDir(), strings.Repeat("long name ", 12)+"end")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", dir)
	return dir
}

func empty(dir string) error {
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return fmt.Errorf("%s is left", entries[0].Name())
	}
	return err
}

func closed(server string) error {
	conn, err := net.Dial("tcp", strings.TrimPrefix(server, "https://"))
	if err != nil {
		return nil
	}
	conn.Close()
	return fmt.Errorf("%s still listens", server)
}

func TestClustersStartTogetherAndLeaveNothing(t *testing.T) {
	dir := privateTemp(t)
	ctx, cancel := context.WithCancel(t.Context())
	var clusters [3]*environments.Cluster
	var errs [3]error
	var started sync.WaitGroup
	for i := range clusters {
		started.Go(func() { clusters[i], errs[i] = connect(ctx, environments.ForRun) })
	}
	started.Wait()
	cancel() // a cluster outlives the context that it was started with
	if err := errors.Join(errs[:]...); err != nil {
		t.Fatal(err)
	}

	mixed, other := must(clusters[0].RESTConfig())(t), must(clusters[1].RESTConfig())(t)
	mixed.CertData, mixed.KeyData = other.CertData, other.KeyData
	_, err := kubernetes.NewForConfigOrDie(mixed).CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})
	if !apierrors.IsUnauthorized(err) && !apierrors.IsForbidden(err) {
		t.Errorf("with another cluster's credentials: got %v, want a refusal", err)
	}

	for _, cluster := range clusters {
		config := must(cluster.RESTConfig())(t)
		must(kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces().Get(t.Context(), "default", metav1.GetOptions{}))(t)
		if err := errors.Join(cluster.Close(t.Context()), cluster.Close(t.Context()), closed(config.Host)); err != nil {
			t.Error(err)
		}
	}
	if err := empty(dir); err != nil {
		t.Error(err)
	}
}

func TestControlPlaneDiesWithItsParent(t *testing.T) {
	if os.Getenv("TEST_AS_PARENT") != "" {
		fmt.Println(must(must(connect(t.Context(), environments.ForRun))(t).RESTConfig())(t).Host)
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	dir := privateTemp(t)
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "TEST_AS_PARENT=1")
	must(parent.StdinPipe())(t)
	stdout := must(parent.StdoutPipe())(t)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	server := strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n'))(t))
	if closed(server) == nil || empty(dir) == nil {
		t.Fatalf("the cluster is not running: the parent said %q", server)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	testenv.Eventually(t, "the cluster to vanish", func() error { return errors.Join(closed(server), empty(dir)) })
}

func TestFailedStartLeavesNothing(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "broken")
	if err := os.WriteFile(broken, []byte("#!/bin/sh\necho out of order >&2\nexit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, tt := range []struct {
		name, program, want string
		ctx                 context.Context
	}{
		{"missing", broken + ".not", "APPHOST_CONTROL_PLANE names", t.Context()},
		{"broken", broken, "out of order", t.Context()},
		{"canceled", os.Getenv("APPHOST_CONTROL_PLANE"), "context canceled", canceled},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := privateTemp(t)
			t.Setenv("APPHOST_CONTROL_PLANE", tt.program)
			if _, err := connect(tt.ctx, environments.ForRun); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
			if err := empty(dir); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestADeadClusterSaysWhyAndClosesAtOnce(t *testing.T) {
	dir := privateTemp(t)
	// The script stands between the provider and the real program only to learn the process's ID.
	script := filepath.Join(t.TempDir(), "control-plane")
	text := fmt.Sprintf("#!/bin/sh\necho $$ >\"$0.pid\"\nexec '%s' \"$@\"\n", must(embedded.FindProgram(t.Context(), nil))(t))
	testenv.Must(t, os.WriteFile(script, []byte(text), 0o700))
	t.Setenv("APPHOST_CONTROL_PLANE", script)
	cluster := must(connect(t.Context(), environments.ForRun))(t)
	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(script + ".pid"))(t)))))(t)
	testenv.Must(t, syscall.Kill(pid, syscall.SIGKILL))

	testenv.Eventually(t, "the cluster to say that it died", func() error {
		if len(cluster.Done) == 0 {
			return errors.New("it has not")
		}
		return nil
	})
	testenv.ErrorContains(t, <-cluster.Done, `embedded cluster "dev" is gone`, "signal: killed")
	testenv.Must(t, errors.Join(cluster.Close(t.Context()), empty(dir)))
}
