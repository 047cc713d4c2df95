//go:build linux

package compat_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestAppHostFromInit(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	run(t, w.apphost("run", "--no-dashboard", "--", "true"))
	testenv.Contains(t, run(t, w.apphost("publish")), "Wrote the chart of project")

	testenv.Contains(t, run(t, w.apphost("doctor")), "controller-gen enters", "apphost doctor --fix")
	run(t, w.apphost("doctor", "--fix"))
	if mended := run(t, w.apphost("doctor")); strings.Contains(mended, "--fix") {
		t.Errorf("after its own mend, doctor says:\n%s", mended)
	}
	// As in a fresh clone, where controller-gen asks this of every module.
	testenv.Must(t, os.RemoveAll(w.path("project/apphost/.apphost")))
	run(t, exec.Command("go", "list", "-C", w.path("project/apphost"), "./..."))
}

// The parts share a workspace, and so one build of its AppHost.
func TestWhatTheReleaseStored(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	custom := func(args ...string) *exec.Cmd { return w.apphost(append([]string{"--apphost", "custom"}, args...)...) }

	testenv.Must(t, os.CopyFS(w.path("released-chart"), os.DirFS(w.path("output/full"))))
	t.Run("an output folder, and its chart's values", func(t *testing.T) {
		old := testenv.ReadFolder(t, w.path("released-chart"))
		// Publish refuses a folder that it does not know for its own.
		run(t, custom("publish", "-o", w.path("output")))
		run(t, custom("publish", "-o", w.path("output"), "--check"))
		compareValues(t, old, testenv.ReadFolder(t, w.path("output/full")))
	})

	t.Run("a dead run's marks and Lease", func(t *testing.T) {
		removed := run(t, custom("clean", "--yes", "--json"))
		testenv.Contains(t, removed, "CRD gadgets.compat.test", "settings", "apphost-run-")
		testenv.Contains(t, run(t, custom("clean")), "Nothing to clean")
	})

	kubeconfig := startRun(t, custom)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	testenv.Must(t, err)
	cluster := kubernetes.NewForConfigOrDie(config)

	t.Run("a persistent cluster's data", func(t *testing.T) {
		secret, err := cluster.CoreV1().Secrets("local-system").Get(t.Context(), "mine", metav1.GetOptions{})
		if err != nil || string(secret.Data["key"]) != "value" {
			t.Errorf("the user's Secret: %v, %v", secret.Data, err)
		}
	})

	t.Run("a release of the released chart, upgraded with its own values", func(t *testing.T) {
		upgradeInPlace(t, w, kubeconfig, cluster)
	})

	t.Run("a Helm release, and the record of where it is", func(t *testing.T) {
		prod := func(args ...string) *exec.Cmd {
			cmd := custom(append(args, "-e", "prod")...)
			cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig)
			return cmd
		}
		// The cluster has a new address, so only the recorded identity shows it to be the same one.
		refusal, _ := prod("destroy").CombinedOutput()
		testenv.Contains(t, string(refusal), `Uninstall release "shipped"`, "nothing was changed")
		testenv.Contains(t, run(t, prod("deploy", "--set", "shipped.replicas=2")), "Deployed revision 2")
		run(t, prod("destroy", "--yes"))
		left, err := cluster.AppsV1().Deployments("shipped-system").List(t.Context(), metav1.ListOptions{})
		testenv.Must(t, err)
		if slices.ContainsFunc(left.Items, func(d appsv1.Deployment) bool { return d.DeletionTimestamp == nil }) {
			t.Error("the release's Deployment is still there")
		}
	})
}

// startRun starts a run that lasts as long as the test, and returns the path of its kubeconfig.
func startRun(t *testing.T, apphost func(args ...string) *exec.Cmd) string {
	var log testenv.Output
	cmd := apphost("run", "--no-watch", "--no-dashboard")
	cmd.Stderr = &log
	testenv.Must(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		<-ended
		if t.Failed() {
			t.Logf("the run printed:\n%s", &log)
		}
	})
	testenv.WhileRunning(t, "the run", ended)
	testenv.Eventually(t, "the run to be ready", func() error { return apphost("wait", "--timeout", "2s").Run() })
	return strings.TrimSpace(run(t, apphost("kubeconfig", "--path")))
}
