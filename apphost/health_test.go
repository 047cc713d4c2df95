//go:build linux

package apphost_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestAnOperatorThatHangsOrFreezesIsUnhealthy(t *testing.T) {
	t.Parallel()
	p, hang := widget.New(t), filepath.Join(t.TempDir(), "hang")
	p.Edit("main.go", "*http.Request) {})", fmt.Sprintf("*http.Request) {\nif _, err := os.Stat(%q); err == nil {\nselect {}\n}})", hang))
	h, _ := hostFor(t, p)
	r := h.run()
	testenv.Must(t, os.WriteFile(hang, nil, 0o600))
	r.awaitState("widget", event.Unhealthy, says("/readyz"))
	testenv.ErrorContains(t, h.execute("wait", "--timeout=1s"), "widget is unhealthy")
	testenv.Must(t, os.Remove(hang))
	if got := r.awaitState("widget", event.Ready, restarts(0)); !got.Probed {
		t.Errorf("the status is %+v", got)
	}

	// With no probe, the process's own state is all that there is to go by.
	p.Edit("deploy/operator.yaml", "readinessProbe:", "#")
	if got := r.awaitState("widget", event.Ready, restarts(1)); got.Probed {
		t.Errorf("the status is %+v", got)
	}
	testenv.Must(t, h.execute("status"))
	testenv.Contains(t, h.out.String(), "not probed")
	testenv.Must(t, syscall.Kill(h.pid(), syscall.SIGSTOP))
	r.awaitState("widget", event.Unhealthy, says("suspended"))
	testenv.Must(t, h.execute("restart", "widget"))
}

// candidate elects a leader with client-go, has no flag to switch that off, and never gives its Lease up.
const candidate = `package main

import (
	"context"
	"fmt"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

func main() {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		panic(err)
	}
	leaderelection.RunOrDie(context.Background(), leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: "example-system", Name: "example.test"},
			Client:     coordination.NewForConfigOrDie(config),
			LockConfig: resourcelock.ResourceLockConfig{Identity: fmt.Sprint("process-", os.Getpid())},
		},
		LeaseDuration: time.Hour, RenewDeadline: time.Minute, RetryPeriod: 100 * time.Millisecond,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {}},
	})
}
`

func TestAWaitForTheLeaderLeaseShowsAndAStoppedLeadersIsFreed(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
		testenv.Must(t, err)
		p.Write(name, string(data))
	}
	p.Write("candidate/main.go", candidate)
	p.Edit("deploy/operator.yaml", "readinessProbe:", "#")
	h := newHost(t)
	// Masking this secret must not hide the Lease's namespace from the run.
	secret := h.AddParameter("secret").Secret().WithDefault("system")
	h.AddOperator("widget", p.Dir).WithMain("candidate").WithEnv("SECRET", secret.Value()).RunWithKubernetes(h.shared())
	client := kubernetes.NewForConfigOrDie(testenv.Config(t))
	_, err := client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Namespace}}, metav1.CreateOptions{})
	testenv.Must(t, err)
	leases := client.CoordinationV1().Leases(p.Namespace)
	_, err = leases.Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: p.Group},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: ptr.To("a-deployed-copy"), LeaseDurationSeconds: ptr.To[int32](3600)},
	}, metav1.CreateOptions{})
	testenv.Must(t, err)
	holder := func() string {
		lease, err := leases.Get(t.Context(), p.Group, metav1.GetOptions{})
		testenv.Must(t, err)
		return ptr.Deref(lease.Spec.HolderIdentity, "")
	}

	r := h.begin()
	r.awaitState("widget", event.Standby, says("/"+p.Group), says("a-deployed-copy"))
	testenv.Must(t, h.execute("stop", "widget"))
	if holder() != "a-deployed-copy" {
		t.Fatalf("somebody else's Lease was freed, and is now %q's", holder())
	}

	testenv.Must(t, leases.Delete(t.Context(), p.Group, metav1.DeleteOptions{}))
	testenv.Must(t, h.execute("restart", "widget"))
	leads := func(r event.Resource) bool {
		won := regexp.MustCompile(fmt.Sprintf(` %d leaderelection.*acquired`, r.PID))
		return won.MatchString(h.log.String()) && holder() == fmt.Sprint("process-", r.PID)
	}
	r.awaitState("widget", event.Ready, leads)
	// The Lease lasts an hour, so a successor leads only if it was freed.
	testenv.Must(t, h.execute("restart", "widget"))
	r.awaitState("widget", event.Ready, restarts(2), leads)
	testenv.Must(t, syscall.Kill(h.pid(), syscall.SIGKILL))
	r.awaitState("widget", event.Ready, restarts(3), leads)
	r.mustStop()
	if holder() != "" {
		t.Errorf("after the run, %q holds the Lease", holder())
	}
}
