//go:build linux

// Package envtest_test runs suites under "apphost envtest". It is in this module, as they need controller-runtime.
package envtest_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func suite(name string) []string {
	return []string{os.Args[0], "-suite", "-test.run=^" + name + "$", "-test.timeout=10m"}
}

// run returns all that a command printed, and fails unless it succeeds.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, printed)
	}
	return string(printed)
}

func TestSuitesUnderApphost(t *testing.T) {
	testenv.SkipIfShort(t, "clusters")
	apphost := filepath.Join(t.TempDir(), "apphost")
	run(t, exec.Command("go", "-C", "../../..", "build", "-ldflags=-s -w", "-o", apphost, "./cmd/apphost"))
	under := func(flags string, command ...string) *exec.Cmd {
		return exec.Command(apphost, append(strings.Fields("envtest "+flags+" --"), command...)...)
	}

	t.Run("ours outrank a Makefile's", func(t *testing.T) {
		printed := run(t, under("", append([]string{"env", "KUBEBUILDER_ASSETS=/absent"}, suite("TestSuitePlain")...)...))
		testenv.Contains(t, printed, "PASS", "started 3 clusters")
		if strings.Contains(printed, "warning") {
			t.Error(printed)
		}
	})

	t.Run("the stock programs give the same result, and are named", func(t *testing.T) {
		command := []string{"env"}
		for variable, name := range map[string]string{"TEST_ASSET_ETCD": "etcd", "TEST_ASSET_KUBE_APISERVER": "kube-apiserver"} {
			path, err := exec.LookPath(name)
			if err != nil {
				t.Skip(err)
			}
			command = append(command, variable+"="+path)
		}
		printed := run(t, under("", append(command, suite("TestSuitePlain")...)...))
		testenv.Contains(t, printed, "PASS", "was not used where the tests ran", "/kube-apiserver")
	})

	t.Run("nodes, controllers and an older version", func(t *testing.T) {
		printed := run(t, under("--simulate-nodes --kubernetes 1.34", suite("TestSuiteWithNodesOn134")...))
		testenv.Contains(t, printed, "PASS", "1 cluster", "emulating Kubernetes 1.34")
	})

	t.Run("the printed variables last, and a killed test leaves nothing", func(t *testing.T) {
		temp, printed := t.TempDir(), &testenv.Output{}
		const script = `variables=$("$0" envtest --print-env) && set -a && eval "$variables" && exec "$@"`
		test := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, apphost}, suite("TestSuiteThatHangs")...)...)
		test.Env, test.Stdout, test.Stderr = append(os.Environ(), "TMPDIR="+temp), printed, printed
		testenv.Must(t, test.Start())
		printed.Await(t, "started")
		if servers := processesNaming(temp); len(servers) != 2 {
			t.Fatalf("want etcd and the API server, got %v", servers)
		}
		testenv.Must(t, test.Process.Kill())
		_ = test.Wait()
		testenv.Eventually(t, "the servers to end", func() error {
			if servers := processesNaming(temp); len(servers) > 0 {
				return fmt.Errorf("got %v", servers)
			}
			return nil
		})
		if left, _ := filepath.Glob(filepath.Join(temp, "k8s_test_framework_*")); len(left) > 0 {
			t.Errorf("envtest's folders are left: %v", left)
		}
		_, err := os.Stat(filepath.Join(temp, "mine", "member"))
		testenv.Must(t, err)
	})
}

func processesNaming(dir string) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range all {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(dir)) {
			found = append(found, path)
		}
	}
	return found
}
