//go:build unix

package apphost_test

import (
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/runmode"
)

const api = `package main

import ("fmt"; "net/http"; "os"; "os/signal"; "syscall")

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "first") })
	go http.ListenAndServe(os.Getenv("HOST")+":"+os.Getenv("PORT"), nil)
	fmt.Println("serving")
	<-stop
	fmt.Println("stopping")
}
`

func get(url string) (string, error) {
	resp, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestResourcesStartInOrderAndStopInReverse(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	p.Write("api/main.go", api)
	h.WithDir(p.Dir)
	backend := h.AddGoApp("my-api", "api").WithHTTPEndpoint().WithHTTPHealthCheck("healthz")
	backend.WithConnectionString("tcp://" + backend.Endpoint("http").Host() + ":" + backend.Endpoint("http").Port())
	migrate := h.AddExecutable("migrate", "env").WithReference(backend).WaitFor(backend)
	h.AddOperator("widget", p.Dir).WithMain(".").WithEnv("GREETING", backend.Endpoint("http").URL()).WaitFor(backend).WaitForCompletion(migrate).RunWithKubernetes(h.shared())
	r := h.run()
	url := h.last(`greeting=(\S+)`)
	testenv.Contains(t, h.log.String(), "services__my-api__http__0="+url, "MY_API_HTTP="+url, "ConnectionStrings__my-api=tcp"+strings.TrimPrefix(url, "http"),
		"OTEL_EXPORTER_OTLP_ENDPOINT=")

	p.Edit("api/main.go", `"first"`, `"second"`)
	testenv.Eventually(t, "the Go app to be reloaded on its port", func() error {
		if body, err := get(url); body != "second" {
			return errors.Join(errors.New(body), err)
		}
		return nil
	})
	r.mustStop()
	inOrder(t, h.log.String(), "ok  Starting my-api", "ok  Starting migrate", "[widget] started", "[widget] stopping", "[my-api] stopping")
}

func TestCycleAndFailedDependencyAreNamed(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	a, b := h.AddExecutable("a", "true"), h.AddExecutable("b", "true")
	a.WaitFor(h.AddExecutable("c", "true").WaitForCompletion(b.WaitFor(a))).WithEnv("X", b.Endpoint("grpc").URL()+"${apphost:nobody}").WaitFor(nil)
	testenv.ErrorContains(t, h.execute("run"), "resources_test.go:", "a -> c -> b -> a", `"b" has no endpoint "grpc"`, `no parameter "nobody"`, "depends on nil")

	h = newHost(t)
	h.AddExecutable("server", "echo", "started anyway").WaitForCompletion(h.AddExecutable("migrate", "sh", "-c", "echo no database; exit 2"))
	testenv.ErrorContains(t, h.execute("run"), `server cannot start without resource "migrate"`, "exit status 2", "no database")
	if strings.Contains(h.log.String(), "started anyway") {
		t.Error("the dependent was started")
	}
}

func TestExplicitStartHoldsDependentsAndHealthIsWatched(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	h, term := newHost(t), terminal{t: t, dir: t.TempDir()}
	external := h.WithDir(term.dir).AddExternalService("vendor", server.URL).WithHTTPHealthCheck("/health")
	task := h.AddExecutable("task", "true").WithExplicitStart().WaitFor(external)
	h.AddExecutable("later", "sh", "-c", `echo "got $VENDOR_HTTP"`).WithReference(external).WaitForCompletion(task)
	r := h.run()
	if got := term.status().Resources[2]; got.State != event.Waiting || !strings.Contains(got.Message, "apphost restart task") {
		t.Errorf("status: %+v", got)
	}
	term.fails("stop vendor", "no process")
	term.do("restart", "task")
	r.awaitState("later", event.Completed)
	testenv.Contains(t, term.do("logs", "later"), "got "+server.URL)
	down.Store(true)
	r.awaitState("vendor", event.Unhealthy, says("503"))
}

func TestSecretReachesItsUsersAndNothingElse(t *testing.T) {
	const secret = `hun$$ter"2$(HOME)`
	p, h := widget.New(t), newHost(t)
	token := h.WithDir(p.Dir).AddParameter("api-token").Secret()
	colour := h.AddParameter("colour").WithDefault("red")
	p.Write("more.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: workload}\nstringData: {kubeconfig: '${apphost:workload.kubeconfig}'}\n")
	embedded.AddCluster(h, "workload")
	h.AddExecutable("printer", "sh", "-c", `env; printf %s "$TOKEN" | base64`).WithEnv("TOKEN", token.Value()).WithEnv("COLOUR", colour.Value())
	h.AddOperator("widget", p.Dir).WithEnv("GREETING", token.Value()).
		WithObjects(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "token"}, StringData: map[string]string{"token": token.Value()}}).
		RunWithKubernetes(h.shared(), runmode.WithSeed("more.yaml"))
	testenv.ErrorContains(t, h.execute("run"), `"api-token" has no value`, "APPHOST_PARAM_API_TOKEN")

	p.Write(".env", "APPHOST_PARAM_API_TOKEN='"+secret+"'\nAPPHOST_PARAM_COLOUR=green\n")
	t.Setenv("APPHOST_PARAM_COLOUR", "blue")
	r := h.run()
	secrets := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().Secrets(p.Namespace)
	stored, err := secrets.Get(t.Context(), "token", metav1.GetOptions{})
	if err != nil || string(stored.Data["token"]) != secret {
		t.Errorf("the Secret is %v, %v", stored, err)
	}
	stored, err = secrets.Get(t.Context(), "workload", metav1.GetOptions{})
	testenv.Must(t, err)
	if config, err := clientcmd.RESTConfigFromKubeConfig(stored.Data["kubeconfig"]); err != nil || config.Host != r.config("workload").Host {
		t.Errorf("the other environment's kubeconfig gives %v, %v", config, err)
	}
	seen := terminal{t: t, dir: p.Dir}.do("logs")
	r.mustStop()
	testenv.Contains(t, seen, "TOKEN=[redacted]\n", "greeting=[redacted] ", "COLOUR=blue", "[printer] [redacted]")
	testenv.Must(t, fs.WalkDir(os.DirFS(p.Dir), ".apphost", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(p.Dir, name))
		seen += string(data)
		return err
	}))
	if seen += h.log.String(); strings.Contains(seen, "hun$") || strings.Contains(seen, base64.StdEncoding.EncodeToString([]byte(secret))) {
		t.Error("the secret was printed or stored")
	}

	testenv.Must(t, h.execute("run", "--param", "colour=gold", "--", "true"))
	testenv.Contains(t, h.log.String(), "COLOUR=gold")
}

func TestPrerequisitesComeFirst(t *testing.T) {
	t.Parallel()
	p, h := widget.New(t), newHost(t)
	p.Write("base/Chart.yaml", "apiVersion: v2\nname: base\nversion: 1.0.0\n")
	p.Write("base/templates/all.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: base}\ndata: {text: {{ .Values.text | quote }}}\n")
	h.WithDir(p.Dir)
	dev := h.shared()
	h.AddHelmChart("base", dev, apphost.HelmChart{Chart: "base", Namespace: p.Namespace, SetString: []string{"text=" + h.AddParameter("text").Value()}})
	h.AddManifests("crds", dev, "deploy/crd.yaml")
	h.AddManifests("unused", h.AddEnvironment("prod", forbidden{t}), "deploy/crd.yaml")
	h.AddOperator("widget", p.Dir).WithManifests("deploy").RunWithKubernetes(dev, runmode.RequireExistingCRDs())
	for _, text := range []string{"a,b={c}", "changed"} {
		testenv.Must(t, h.execute("run", "--param", "text="+text, "--", "true"))
	}
	inOrder(t, h.log.String(), "ok  Installing base", "ok  Installing crds", "[widget] started", "Removed CRD", "is already there")
	base, err := kubernetes.NewForConfigOrDie(testenv.Config(t)).CoreV1().ConfigMaps(p.Namespace).Get(t.Context(), "base", metav1.GetOptions{})
	if err != nil || base.Data["text"] != "a,b={c}" {
		t.Errorf("the chart's ConfigMap is %v, %v", base, err)
	}
}
