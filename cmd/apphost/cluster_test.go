//go:build unix

package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestClusterFlagsThatMakeNoSense(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"run --cluster minikube":               "embedded, kind or k3s",
		"run --cluster kind --context a":       "conflict",
		"run --keep --context a":               "--crds persistent",
		"run --simulate-nodes --cluster k3s":   "real nodes",
		"run --simulate-nodes --context a":     "real nodes",
		"deploy --cluster embedded":            "runs containers",
		"run --kubernetes 1.38":                "1.34 to 1.37",
		"run --kubernetes 1.35 --cluster kind": "APPHOST_KIND_IMAGE",
		"run --kubernetes 1.35 --context a":    "its own version",
		"destroy --keep":                       "--cluster kind",
		"clean --delete-cluster --context a":   "never deletes",
		"init --simulate-nodes --cluster kind": "real nodes",
	} {
		err := builtIn("").Execute(t.Context(), strings.Fields(line))
		testenv.ErrorContains(t, err, want)
		if code := apphost.ExitCode(err); code != 2 {
			t.Errorf("%s: the exit code is %d", line, code)
		}
	}
}

func TestAnAppHostNamesTheOptionForEveryFlag(t *testing.T) {
	t.Parallel()
	new(implicit).declarationFlags().VisitAll(func(flag *pflag.Flag) {
		err := apphost.New().Execute(t.Context(), []string{"run", "--" + flag.Name + "=true"})
		testenv.ErrorContains(t, err, "--"+flag.Name+" is for a project with no AppHost", declare.Options[flag.Name])
	})
}

// clientFor reads what a kubeconfig command prints.
func clientFor(t *testing.T, command *program) kubernetes.Interface {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(command.expect(0).out.String()))
	testenv.Must(t, err)
	return kubernetes.NewForConfigOrDie(config)
}

func addNote(t *testing.T, client kubernetes.Interface) {
	note := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "note"}}
	_, err := client.CoreV1().ConfigMaps("default").Create(t.Context(), note, metav1.CreateOptions{})
	testenv.Must(t, err)
}

// printed returns the arguments of an apphost command that a program has advised.
func printed(t *testing.T, p *program, command string) []string {
	line := regexp.MustCompile(`apphost (` + command + ` .*)`).FindStringSubmatch(p.log.String())
	if line == nil {
		t.Fatalf("no %q in:\n%s", command, p.log)
	}
	words, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+line[1]).Output()
	testenv.Must(t, err)
	return strings.Split(strings.TrimSpace(string(words)), "\n")
}

func TestAKeptEmbeddedCluster(t *testing.T) {
	t.Parallel()
	p, env := widget.New(t), []string{"XDG_CONFIG_HOME=" + t.TempDir()}
	do := func(args ...string) *program { return startWith(t, p.Dir, env, args...) }

	run := do("run", "--keep", "--simulate-nodes", "--seed", "seed.yaml").ready()
	client := clientFor(t, do("kubeconfig"))
	_, err := client.CoreV1().Nodes().Get(t.Context(), "simulated", metav1.GetOptions{})
	testenv.Must(t, err)
	addNote(t, client)
	testenv.Must(t, client.Discovery().RESTClient().Post().AbsPath("/apis", p.Group, "v1/namespaces/default/widgets").
		Body([]byte(`{"apiVersion":"`+p.Group+`/v1","kind":"Widget","metadata":{"name":"mine"}}`)).Do(t.Context()).Error())
	do("clean", "--delete-cluster", "--yes").expect(1, "stop that run first")
	do("stop").expect(0)
	run.expect(0, "persistent")

	deletion := printed(t, do("clean", "--yes").expect(0, `The embedded cluster "dev" is kept`), "clean")
	do(deletion...).expect(1, "--yes")
	deleted := do(append(deletion, "--yes")...).expect(0, p.Namespace, "note", "mine", `Deleting embedded cluster "dev"`)
	if again := do("clean", "--delete-cluster", "--yes").expect(0, "Nothing to clean"); strings.Contains(again.log.String(), "is kept") {
		t.Error("the cluster is still there")
	}

	do("run", "--keep", "--", "true").expect(0, "created (persistent)")
	do(append(printed(t, deleted, "restore"), "--yes")...).expect(0, "Restored")
	run = do("run", "--keep").ready()
	_, err = clientFor(t, do("kubeconfig")).CoreV1().ConfigMaps("default").Get(t.Context(), "note", metav1.GetOptions{})
	testenv.Must(t, err)
	do("stop").expect(0)
	run.expect(0)
	do("clean", "--delete-cluster", "--yes").expect(0, "mine")
}

func TestAKindClusterFromFlags(t *testing.T) {
	testenv.RequireContainers(t)
	t.Parallel()
	p := widget.New(t)
	p.Edit("deploy/operator.yaml", "kind: Deployment", "kind: StatefulSet")
	p.Edit("deploy/operator.yaml", "--leader-elect, ", "")
	do := func(args ...string) *program { return startWith(t, p.Dir, nil, args...) }
	defer func() { do("clean", "--delete-cluster", "--cluster", "kind", "--yes").expect(0) }()

	do("deploy", "--cluster", "kind").expect(0, "is kept")
	client := clientFor(t, do("kubeconfig", "--cluster", "kind"))
	_, err := client.CoreV1().Pods(p.Namespace).Get(t.Context(), "controller-0", metav1.GetOptions{})
	testenv.Must(t, err)
	addNote(t, client)

	run := do("run", "--cluster", "kind", "--keep").ready()
	do("clean", "--delete-cluster", "--cluster", "kind", "--yes").expect(1, "stop that run first")
	do("stop").expect(0)
	run.expect(0, "scale that StatefulSet to 0")
	do("destroy", "--cluster", "kind", "--yes").expect(0)

	deletion := printed(t, do("clean", "--yes").expect(0, "The kind cluster"), "clean")
	do(append(deletion, "--yes")...).expect(0, "note", "--cluster=kind")
	do("kubeconfig", "--cluster", "kind").expect(1, "not running")
}

func TestTheManifestsOtherNamespaces(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("deploy/elsewhere.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: trust, namespace: example-system-data}, data: {a: b}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: example-system-roles}}
`)
	run := start(t, p.Dir, "run", "--crds", "persistent").ready()
	client := clientFor(t, start(t, p.Dir, "kubeconfig"))
	_, err := client.CoreV1().ConfigMaps(p.Namespace+"-data").Get(t.Context(), "trust", metav1.GetOptions{})
	testenv.Must(t, err)
	_, err = client.CoreV1().Namespaces().Get(t.Context(), p.Namespace+"-roles", metav1.GetOptions{})
	testenv.Must(t, err)
	start(t, p.Dir, "stop").expect(0)
	run.expect(0, "keeps nothing: pass --keep")

	start(t, p.Dir, "run", "--context", "SHARED", "--", "true").expect(0, "does not have: "+p.Namespace+"-data, "+p.Namespace+"-roles")
	shared := kubernetes.NewForConfigOrDie(testenv.Config(t))
	if _, err := shared.CoreV1().Namespaces().Get(t.Context(), p.Namespace+"-data", metav1.GetOptions{}); err == nil {
		t.Error("the namespace was created in a cluster that stays")
	}
}

func TestFlagsNameTheWorkloadAndItsContainer(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Write("deploy/agent.yaml", "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, "+
		"spec: {template: {spec: {containers: [{name: a, image: first}, {name: b, image: second}]}}}}")
	start(t, p.Dir, "publish", "--workload", "agent").expect(1, "--container or WithContainer")
	start(t, p.Dir, "publish", "--workload", "agent", "--container", "b").expect(0)
	testenv.Contains(t, p.Read("apphost-output/chart/values.yaml"), "DaemonSet agent", "repository: second")
}

func TestARunOfAStatefulSetInAnotherNamespace(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	p.Edit("deploy/operator.yaml", "kind: Deployment", "kind: StatefulSet")
	p.Edit("deploy/operator.yaml", "volumeMounts: [", "volumeMounts: [{name: data, mountPath: /data}, ")
	p.Edit("deploy/operator.yaml", "greeting: hello", "greeting: example-system/settings, unsure: example-system")
	p.Write("deploy/operator.yaml", p.Read("deploy/operator.yaml")+"  volumeClaimTemplates: [{metadata: {name: data}}]\n")
	other := "other-" + p.Namespace
	start(t, p.Dir, "run", "--context", "SHARED", "--namespace", other, "--", "true").
		expect(0, "greeting="+other+"/settings", "ConfigMap settings: data.unsure")
}
