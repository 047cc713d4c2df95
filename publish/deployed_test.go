package publish_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

func (s *site) rollBack(settings publish.RollbackSettings) (*publish.RollbackResult, error) {
	return publish.Rollback(s.t.Context(), s.Input, settings)
}

func TestRollbackRestoresTheLastRevisionThatWorked(t *testing.T) {
	s := newSite(t, "back")
	_, err := s.rollBack(publish.RollbackSettings{})
	fails(t, err, `there is no release "back"`)
	s.op.Args = []string{"--first"}
	must(s.deploy())(t)
	_, err = s.rollBack(publish.RollbackSettings{})
	fails(t, err, "no earlier revision")

	s.op.Args = []string{"--second"}
	must(s.deploy())(t)
	s.op.Args = []string{"--stuck"}
	_, err = s.deploy()
	fails(t, err, "rolled back to revision 2")
	result := must(s.rollBack(publish.RollbackSettings{}))(t)
	equal(t, "restored, and as", []int{result.Restored, result.Revision}, []int{1, 5})
	equal(t, "the first argument is back", slices.Contains(s.manager().Args, "--first"), true)
	d := must(s.deployment(t.Context()))(t)
	equal(t, "observed when rollback returned", d.Status.ObservedGeneration, d.Generation)

	s.stuck.Store(true)
	_, err = s.rollBack(publish.RollbackSettings{})
	fails(t, err, "the rollout is stuck")
	equal(t, "a failed rollback is undone", slices.Contains(s.manager().Args, "--first"), true)
}

func TestRollbackRefusesToHarmObjectsUntilAllowed(t *testing.T) {
	s := newSite(t, "backharm")
	s.edit(s.op, "all.yaml", withoutSize(unhooked(t, "backharm")))
	must(s.deploy())(t)
	s.edit(s.op, "all.yaml", unhooked(t, "backharm"))
	must(s.deploy())(t)
	s.addSizedGadget()
	generation := must(s.crd())(t).GetGeneration()

	_, err := s.rollBack(publish.RollbackSettings{})
	fails(t, err, "cannot be rolled back", "1 object would lose a field", "--allow-breaking")
	equal(t, "the CRD's generation", must(s.crd())(t).GetGeneration(), generation)

	must(s.rollBack(publish.RollbackSettings{AllowBreaking: true}))(t)
	equal(t, "the CRD's generation", must(s.crd())(t).GetGeneration(), generation+1)
	files := readFolder(t, filepath.Join(s.StateDir, "saved"))
	equal(t, "files", len(files), 1)
	for _, text := range files {
		mentions(t, string(text), `"size":42`)
	}
}

func TestRollbackTakesBackWhatLeftTheRelease(t *testing.T) {
	s := newSite(t, "backcrd")
	must(s.deploy())(t)
	s.op.Publish[0].SkipCRDs = true
	must(s.deploy())(t)
	uid := must(s.crd())(t).GetUID()
	equal(t, "restored", must(s.rollBack(publish.RollbackSettings{}))(t).Restored, 1)
	equal(t, "the CRD", must(s.crd())(t).GetUID(), uid)
}

// addPod stands in for the controllers and the kubelet.
func (s *site) addPod(name string, owners ...metav1.OwnerReference) {
	ctx, pods := s.t.Context(), s.kube.CoreV1().Pods(s.namespace)
	template := must(s.deployment(ctx))(s.t).Spec.Template
	pod := must(pods.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: template.Labels, OwnerReferences: owners},
		Spec:       corev1.PodSpec{ServiceAccountName: template.Spec.ServiceAccountName, Containers: []corev1.Container{{Name: "manager", Image: "one"}}},
	}, metav1.CreateOptions{}))(s.t)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "manager", RestartCount: 2, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
	}
	must(pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{}))(s.t)
}

func TestADeployedReleaseCanBeLookedAt(t *testing.T) {
	s, ctx := newSite(t, "seen"), t.Context()
	must(s.deploy())(t)
	ignore := func(publish.LogLine) error { return nil }
	fails(t, publish.Logs(ctx, s.Input, publish.LogSettings{}, ignore), "no container has started")
	fails(t, publish.Logs(ctx, s.Input, publish.LogSettings{Name: "other"}, ignore), "choose from seen")
	s.addPod("a")

	status := must(publish.Status(ctx, s.Input, ""))(t)
	w := status.Workloads[0]
	equal(t, "the status", fmt.Sprintln(status.Revision, status.State, w.Name, w.State, w.Restarts, w.Images), "1 deployed seen ready 2 [one]\n")
	config := must(clientcmd.Load(must(publish.Kubeconfig(ctx, s.Input, ""))(t)))(t)
	equal(t, "the kubeconfig's namespace", config.Contexts[config.CurrentContext].Namespace, s.namespace)
	equal(t, "its server", config.Clusters[config.Contexts[config.CurrentContext].Cluster].Server, testenv.Config(t).Host)

	s.proxy(func(w http.ResponseWriter, req *http.Request) bool {
		isLog := strings.HasSuffix(req.URL.Path, "/log")
		if isLog {
			fmt.Fprintln(w, "2026-01-02T03:04:05.5Z hello there")
		}
		return isLog
	})
	var lines []string
	enough := errors.New("enough")
	err := publish.Logs(ctx, s.Input, publish.LogSettings{Name: "seen", Follow: true}, func(line publish.LogLine) error {
		lines = append(lines, fmt.Sprintln(line.Source, line.Time.Year(), line.Text))
		if len(lines) > 1 {
			return enough
		}
		s.addPod("b")
		return nil
	})
	equal(t, "the end of following", errors.Is(err, enough), true)
	equal(t, "lines", lines, []string{"a/manager 2026 hello there\n", "b/manager 2026 hello there\n"})

	check(t, s.kube.AppsV1().Deployments(s.namespace).Delete(context.Background(), "seen-controller", metav1.DeleteOptions{}))
	equal(t, "a deleted workload", must(publish.Status(ctx, s.Input, ""))(t).Workloads[0].State, "missing")
}

func TestAFailedDeployShowsTheLineWithTheCause(t *testing.T) {
	s, ctx := newSite(t, "cause"), t.Context()
	must(s.deploy())(t)
	d := must(s.deployment(ctx))(t)
	owner := metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))
	set := must(s.kube.AppsV1().ReplicaSets(s.namespace).Create(ctx, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: "set", Labels: d.Spec.Template.Labels, OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       appsv1.ReplicaSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template},
	}, metav1.CreateOptions{}))(t)
	s.addPod("a", *metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet")))
	crash := append([]string{"panic: no licence"}, slices.Repeat([]string{"main.run()", "\t/src/main.go:1"}, 200)...)
	s.proxy(func(w http.ResponseWriter, req *http.Request) bool {
		if !strings.HasSuffix(req.URL.Path, "/log") {
			return false
		}
		lines := []string{"starting"}
		if req.FormValue("previous") == "true" {
			tail, _ := strconv.Atoi(req.FormValue("tailLines"))
			lines = crash[max(len(crash)-tail, 0):]
		}
		fmt.Fprintln(w, strings.Join(lines, "\n"))
		return true
	})
	s.op.Args = []string{"--stuck"}
	_, err := s.deploy()
	fails(t, err, "starting", "before its restart", "panic: no licence", "[370 line(s) left out]")
}
