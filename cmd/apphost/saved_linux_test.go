package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

// colleagueOf is the same operator as seen from another namespace, which it creates.
func colleagueOf(t *testing.T, in widget.In) widget.In {
	project := *in.Project
	project.Namespace = "team-" + strings.TrimSuffix(in.Group, ".test")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: project.Namespace}}
	_, err := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	testenv.Must(t, err)
	return widget.In{Project: &project, Client: in.Client}
}

var restoreLine = regexp.MustCompile(`(?m)^ +apphost (restore .*?)\r?$`)

// paste gives the last restore command in a program's output to a shell, in another folder.
func (p *program) paste(printed string) {
	p.t.Helper()
	commands := restoreLine.FindAllStringSubmatch(printed, -1)
	if len(commands) == 0 {
		p.t.Fatalf("no restore command was printed:\n%s", printed)
	}
	shell := exec.Command("sh", "-c", `exec "$0" `+commands[len(commands)-1][1], p.Path)
	shell.Dir, shell.Env = p.t.TempDir(), p.Env
	if out, err := shell.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %v\n%s", shell.Args, err, out)
	}
}

func sizes(t *testing.T, in widget.In) string {
	list, err := in.Widgets("v1").List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	var all []string
	for _, o := range list.Items {
		all = append(all, fmt.Sprint(o.GetName(), o.Object["spec"]))
	}
	return strings.Join(all, " ")
}

func TestAColleaguesInstancesAreCountedSavedAndRestored(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(run *program) *program{
		"teardown": func(run *program) *program { return run.signal(syscall.SIGTERM) },
		"takeover": func(run *program) *program {
			run.signal(syscall.SIGKILL).wait()
			return start(run.t, run.Dir, "run", "--context", "SHARED", "--", "true")
		},
		"clean": func(run *program) *program {
			run.signal(syscall.SIGKILL).wait()
			return start(run.t, run.Dir, "clean", "--context", "SHARED", "--yes")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := widget.New(t).In(testenv.Config(t))
			run, colleague := start(t, in.Dir, "run", "--context", "SHARED", "--seed", "seed.yaml").ready(), colleagueOf(t, in)
			for i := range 7 {
				_, err := colleague.Create(fmt.Sprint("w", i), int64(i))
				testenv.Must(t, err)
			}
			colleague.AwaitSeen("w6", "first:6")
			before := sizes(t, colleague)
			last := end(run).expect(0, "deletes 7 objects", colleague.Namespace+": 7 Widget (w0, w1, w2, w3, w4, 2 more)")
			if in.CRD() != nil {
				t.Fatal("the CRD was left")
			}
			last.paste(last.log.String())
			colleague.AwaitSeen("w6", "first:6")
			if after := sizes(t, colleague); after != before || sizes(t, in) != "" || len(in.CRD().GetLabels()) > 0 {
				t.Errorf("the instances went from %s to %s, or the seed or the run's mark came back", before, after)
			}
		})
	}
}

func TestACRDStaysIfItsInstancesCannotBeSaved(t *testing.T) {
	t.Parallel()
	in, cache := widget.New(t).In(testenv.Config(t)), t.TempDir()
	kubeconfig, context := testenv.Kubeconfig(t)
	gocache, err := exec.Command("go", "env", "GOCACHE").Output()
	testenv.Must(t, err)
	env := []string{"KUBECONFIG=" + kubeconfig, "XDG_CACHE_HOME=" + cache, "GOCACHE=" + strings.TrimSpace(string(gocache))}
	run := startWith(t, in.Dir, env, "run", "--context", context).ready()
	_, err = in.Create("mine", 1)
	testenv.Must(t, err)
	states, _ := filepath.Glob(filepath.Join(cache, "operatorhost", "projects", "*", ".apphost"))
	obstacle := filepath.Join(states[0], "saved")
	testenv.Must(t, os.WriteFile(obstacle, nil, 0o600))
	run.signal(syscall.SIGTERM).expect(1, "are not deleted", "cannot be saved", "apphost clean")
	testenv.Contains(t, sizes(t, in), "mine")

	testenv.Must(t, os.Remove(obstacle))
	startWith(t, in.Dir, env, "clean", "--yes", "--context", context).expect(0, "deletes 1 object", "Removed CRD")
}

func TestAUserWithRightsInOneNamespaceCanRun(t *testing.T) {
	t.Parallel()
	in := widget.New(t).In(testenv.Config(t))
	in.Apply("deploy/crd.yaml")
	in.Write("team.yaml", `{apiVersion: v1, kind: Namespace, metadata: {name: example-system}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: dev, namespace: example-system}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: dev, namespace: example-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: dev, namespace: example-system}]`)
	in.Apply("team.yaml")
	admin := kubernetes.NewForConfigOrDie(testenv.Config(t))
	token, err := admin.CoreV1().ServiceAccounts(in.Namespace).CreateToken(t.Context(), "dev", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	testenv.Must(t, err)
	config, path := testenv.Cluster(t).Kubeconfig, filepath.Join(t.TempDir(), "config")
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	testenv.Must(t, clientcmd.WriteToFile(*config, path))
	dev := func(args ...string) *program {
		return startWith(t, in.Dir, []string{"KUBECONFIG=" + path}, append([]string{"--context=" + config.CurrentContext}, args...)...)
	}
	left := func() string {
		maps, err := admin.CoreV1().ConfigMaps(in.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "operatorhost.dev/ephemeral"})
		testenv.Must(t, err)
		leases, err := admin.CoordinationV1().Leases(in.Namespace).List(t.Context(), metav1.ListOptions{})
		testenv.Must(t, err)
		return fmt.Sprintf("%d ConfigMap, %d Lease, %s", len(maps.Items), len(leases.Items), sizes(t, in))
	}
	const running, gone = "1 ConfigMap, 1 Lease, seededmap[size:3]", "0 ConfigMap, 0 Lease, "
	expect := func(want string) {
		t.Helper()
		if got := left(); got != want {
			t.Fatalf("the namespace has %s, want %s", got, want)
		}
	}

	dev("run", "--crds=skip", "--seed=seed.yaml", "--", "true").expect(0)
	expect(gone)
	run := dev("run", "--crds=require", "--seed=seed.yaml").ready()
	expect(running)
	// An administrator's run finds the Lease in that namespace, and leaves what it claims.
	start(t, in.Copy().Dir, "run", "--context", "SHARED", "--", "true").expect(0, "another run uses it")
	expect(running)
	run.signal(syscall.SIGKILL).wait()
	dev("clean", "--yes").expect(0)
	expect(gone)

	in.Edit("deploy/crd.yaml", "name: v1", "name: v2")
	dev("run", "--crds=require", "--", "true").expect(1, "does not serve v2")
}

func TestALargeSeedNeedsNoRoomInTheLease(t *testing.T) {
	t.Parallel()
	in := widget.New(t).In(testenv.Config(t))
	in.Apply("deploy/crd.yaml")
	// With names this long, 900 claims would not fit into the Lease.
	const count = 900
	var seed strings.Builder
	for i := range count {
		fmt.Fprintf(&seed, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%0240d, labels: {large: seed}}}\n", i)
	}
	in.Write("large.yaml", seed.String()+"---\n"+in.Read("seed.yaml"))
	maps := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().ConfigMaps(in.Namespace)
	expect := func(want int) {
		t.Helper()
		list, err := maps.List(t.Context(), metav1.ListOptions{LabelSelector: "large=seed"})
		if err != nil || len(list.Items) != want {
			t.Fatalf("there are %d, want %d (%v)", len(list.Items), want, err)
		}
	}
	dead := start(t, in.Dir, "run", "--context", "SHARED", "--seed", "large.yaml").ready()
	expect(count)
	_, err := maps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "theirs", Labels: map[string]string{"large": "seed"}}}, metav1.CreateOptions{})
	testenv.Must(t, err)
	// A second run of the AppHost removes nothing that the first one still uses.
	start(t, in.Copy().Dir, "run", "--context", "SHARED", "--seed", "seed.yaml", "--", "true").expect(0)
	in.AwaitSeen("seeded", "first:3")
	dead.signal(syscall.SIGKILL).wait()
	testenv.Contains(t, dead.log.String(), "Applied 881 more seeds")
	start(t, in.Dir, "run", "--context", "SHARED", "--", "true").expect(0, "more objects that a run had created")
	expect(1)
}
