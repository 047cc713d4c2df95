package apphost_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

func TestTheEmbeddedClusterRefusesAPod(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.AddOperator("widget", widget.New(t).Dir).RunWithKubernetes(embedded.AddCluster(h, "dev"), runmode.InPod())
	testenv.ErrorContains(t, h.execute("run"), `operator "widget" cannot run in a pod`, "--cluster kind")
}

// onNodes is a copy of the operator, and its AppHost, on a cluster that runs pods.
type onNodes struct {
	*host
	widget.In
	t        *testing.T
	client   kubernetes.Interface
	operator *apphost.Operator
}

func newOnNodes(t *testing.T, cluster *environments.Cluster, p *widget.Project, opts ...runmode.Option) onNodes {
	config, err := cluster.RESTConfig()
	testenv.Must(t, err)
	n := onNodes{host: newHost(t), In: p.In(config), t: t, client: kubernetes.NewForConfigOrDie(config)}
	n.operator = n.AddOperator("widget", p.Dir)
	n.operator.RunWithKubernetes(n.AddEnvironment("dev", sharedCluster{cluster}), opts...)
	return n
}

// hardened is an operator with a read-only root, and a liveness probe that a restart would fail.
func hardened(t *testing.T) *widget.Project {
	p := widget.New(t)
	p.Edit("deploy/operator.yaml", "--leader-elect, ", "")
	p.Edit("deploy/operator.yaml", "        readinessProbe:",
		`        securityContext: {readOnlyRootFilesystem: true, runAsNonRoot: true, capabilities: {drop: [ALL]}}
        livenessProbe: {httpGet: {path: /readyz, port: 8081}, periodSeconds: 1, failureThreshold: 1}
        readinessProbe:`)
	return p
}

func (n onNodes) pod() *corev1.Pod {
	n.t.Helper()
	pod, err := n.client.CoreV1().Pods(n.Namespace).Get(n.t.Context(), n.last(`runs in the pod \S+/(\S+)`), metav1.GetOptions{})
	testenv.Must(n.t, err)
	return pod
}

func (n onNodes) awaitLog(pod, container, text string) {
	n.t.Helper()
	testenv.Eventually(n.t, "the container "+container+" to say "+text, func() error {
		log, err := n.client.CoreV1().Pods(n.Namespace).GetLogs(pod, &corev1.PodLogOptions{Container: container}).DoRaw(n.t.Context())
		if !strings.Contains(string(log), text) {
			return errors.Join(err, fmt.Errorf("it says %q", log))
		}
		return nil
	})
}

func (n onNodes) checkNothingIsLeft() {
	n.t.Helper()
	ctx, options := n.t.Context(), metav1.GetOptions{}
	_, deployment := n.client.AppsV1().Deployments(n.Namespace).Get(ctx, "controller", options)
	_, role := n.client.RbacV1().ClusterRoles().Get(ctx, n.Namespace, options)
	_, webhooks := n.client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, n.Namespace, options)
	if !apierrors.IsNotFound(deployment) || !apierrors.IsNotFound(role) || !apierrors.IsNotFound(webhooks) || n.CRD() != nil {
		n.t.Errorf("something is left: Deployment: %v; role: %v; webhooks: %v", deployment, role, webhooks)
	}
}

// helperSource is a program for a sidecar, an init container or an operand.
const helperSource = `package main

import ("fmt"; "os"; "time")

func main() {
	fmt.Println("helper one", os.Args[1:])
	if os.Args[1] == "stay" {
		time.Sleep(time.Hour)
	}
}
`

func testInPod(t *testing.T, cluster *environments.Cluster) {
	p := hardened(t).WithWebhooks()
	p.Write("helper/main.go", helperSource)
	p.Edit("deploy/operator.yaml", "      volumes:", `      - {name: sidecar, image: "${apphost:helper.image}", args: [stay]}
      initContainers: [{name: setup, image: "${apphost:helper.image}", args: ["${apphost:token}"]}]
      terminationGracePeriodSeconds: 5
      volumes:`)
	p.Edit("main.go", "\tflag.Parse()\n", `	flag.String("metrics-bind-address", "", "the same port as the probes'")
	http.HandleFunc("/metrics", func(http.ResponseWriter, *http.Request) { fmt.Println("scraped") })
	flag.Parse()
`)
	n := newOnNodes(t, cluster, p, runmode.WithSeed("seed.yaml"), runmode.WithArgs("--metrics-bind-address=:8081"))
	n.operator.WithMain(".")
	n.AddGoImage("helper", filepath.Join(p.Dir, "helper"))
	n.AddParameter("token").Secret().WithDefault("open-sesame")
	r := n.run("--in-pod")
	checkWebhooks(t, n.In, "first")
	n.AwaitSeen("seeded", "first:3")
	n.log.Await(t, "namespace="+p.Namespace+" greeting=hello settings=plain")
	n.log.Await(t, "[widget] scraped")
	first := n.pod()
	n.awaitLog(first.Name, "setup", "helper one [open-sesame]")
	n.awaitLog(first.Name, "sidecar", "helper one [stay]")
	n.awaitLog(first.Name, "manager", "edition=first")
	if spec := first.Spec; spec.ServiceAccountName != "controller" || !*spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem {
		t.Errorf("the pod is not the manifests': %v", spec.String())
	}
	if strings.Contains(first.String(), "open-sesame") {
		t.Error("the pod shows a secret parameter")
	}

	p.Edit("main.go", `"first"`, `"second"`)
	n.AwaitSeen("seeded", "second:3")
	r.awaitState("widget", event.Ready, restarts(1))
	testenv.Must(t, n.execute("stop", "widget"))
	testenv.Eventually(t, "admission to be off", func() error {
		_, err := n.Create("while-stopped", 5)
		return err
	})
	testenv.Must(t, n.execute("restart", "widget"))
	checkWebhooks(t, n.In, "second")
	if now := n.pod(); now.UID != first.UID || now.Status.ContainerStatuses[0].RestartCount > 0 {
		t.Errorf("the program was not restarted in place: %v", now.Status.String())
	}

	p.Edit("deploy/operator.yaml", "settings.txt: plain", "settings.txt: fancy")
	n.log.Await(t, "settings=fancy")
	r.awaitState("widget", event.Ready)
	p.Edit("main.go", "\tflag.Parse()\n", "\tflag.Parse()\n\tlog.Fatal(\"out of order\")\n")
	n.log.Await(t, "exit status 1; its last lines:")
	r.mustStop()
	n.checkNothingIsLeft()
}

func testDebugInPod(t *testing.T, cluster *environments.Cluster) {
	testenv.RequireDelve(t)
	p := hardened(t)
	n := newOnNodes(t, cluster, p, runmode.InPod())
	r := n.run("--debug=127.0.0.1:0")
	source, err := filepath.EvalSymlinks(filepath.Join(p.Dir, "main.go"))
	testenv.Must(t, err)
	above, _, _ := strings.Cut(p.Read("main.go"), "\treconcile(api)")
	address, line := n.status().Resources[0].Debugger, strings.Count(above, "\n")+1
	halted := testenv.Attach(t, address).RunTo(source, line)
	n.log.Await(t, fmt.Sprintf("started pid=%d edition=first", halted))
	p.Edit("main.go", `"first"`, `"second"`)
	r.awaitState("widget", event.Ready, restarts(1))
	halted = testenv.Attach(t, address).RunTo(source, line)
	n.log.Await(t, fmt.Sprintf("started pid=%d edition=second", halted))
}

func testPodLeavesADeployedCopy(t *testing.T, cluster *environments.Cluster) {
	n := newOnNodes(t, cluster, hardened(t), runmode.InPod())
	n.Edit("deploy/operator.yaml", "spec:\n  selector:", "spec:\n  replicas: 0\n  selector:")
	n.Apply("deploy/operator.yaml")
	testenv.ErrorContains(t, n.execute("run"), "belongs to a deployed copy", "controller")
	d, err := n.client.AppsV1().Deployments(n.Namespace).Get(t.Context(), "controller", metav1.GetOptions{})
	testenv.Must(t, err)
	if d.Generation != 1 || n.CRD() != nil {
		t.Errorf("the cluster was changed: the Deployment is at generation %d", d.Generation)
	}
}

// victimFolder makes the test binary an AppHost that can be killed. The folder has a kubeconfig, and a link to the operator.
const victimFolder = "APPHOST_TEST_VICTIM"

func victim(dir string) *apphost.App {
	config, err := clientcmd.LoadFromFile(filepath.Join(dir, "kubeconfig"))
	if err != nil {
		panic(err)
	}
	// An earlier run has loaded the same image.
	cluster := &environments.Cluster{Description: "kind", Kubeconfig: config, Local: true, LoadImage: func(context.Context, string) error { return nil }}
	app := apphost.New().WithDir(dir)
	app.AddOperator("widget", filepath.Join(dir, "widget")).RunWithKubernetes(app.AddEnvironment("dev", sharedCluster{cluster}), runmode.InPod())
	return app
}

func testKilledRunInPod(t *testing.T, cluster *environments.Cluster) {
	p := hardened(t)
	p.Edit("deploy/operator.yaml", "readinessProbe: {", "readinessProbe: {periodSeconds: 1, ")
	n, dir := newOnNodes(t, cluster, p, runmode.InPod()), filepath.Dir(p.Dir)
	n.run().mustStop()
	testenv.Must(t, clientcmd.WriteToFile(*cluster.Kubeconfig, filepath.Join(dir, "kubeconfig")))
	self, err := os.Executable()
	testenv.Must(t, err)
	cmd := exec.Command(self, "run")
	cmd.Env, cmd.Stderr = append(os.Environ(), victimFolder+"="+dir), n.log
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	n.log.AwaitCount(t, "Ready. Press Ctrl-C", 2)
	testenv.Must(t, cmd.Process.Kill())
	_ = cmd.Wait()

	testenv.Eventually(t, "the program to end with its run", func() error {
		if n.pod().Status.ContainerStatuses[0].Ready {
			return errors.New("it still answers its probe")
		}
		return nil
	})
	testenv.Must(t, victim(dir).Execute(t.Context(), []string{"clean", "--yes"}))
	n.checkNothingIsLeft()
}
