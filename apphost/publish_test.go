package apphost_test

import (
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func publisher(t *testing.T, p *widget.Project) (h *host, o *apphost.Operator, out string) {
	h = newHost(t)
	prod := h.AddEnvironment("prod", forbidden{t}).WithHelm(environments.Helm{ChartVersion: "1.2.3", AppVersion: "4.50", Description: "Widgets: {{ all }}"})
	return h, h.AddOperator("widget", p.Dir).PublishAsKubernetesOperator(prod), filepath.Join(p.Dir, "dist")
}

func TestCheckFindsAStaleChart(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	h, _, out := publisher(t, p)
	testenv.ErrorContains(t, h.execute("publish", "-o", out, "--check"), "is stale")
	testenv.Must(t, h.execute("publish", "-o", out))
	testenv.Contains(t, p.Read("dist/prod/Chart.yaml"), `version: "1.2.3"`, `appVersion: "4.50"`, "Widgets: {{ all }}")
	p.Write("dist/prod/values.yaml", strings.ReplaceAll(p.Read("dist/prod/values.yaml"), "\n", "\r\n"))
	testenv.Must(t, h.execute("publish", "-o", out, "--check"))

	p.Edit("deploy/operator.yaml", "widget:v1", "widget:v2")
	p.Write("dist/prod/extra.txt", "")
	testenv.ErrorContains(t, h.execute("publish", "-o", out, "--check"), "is stale")
	testenv.Contains(t, h.out.String(), "values.yaml would change")
	if strings.Contains(p.Read("dist/prod/values.yaml"), "v2") || strings.Contains(h.out.String(), "extra.txt") {
		t.Error("--check wrote, or would remove a file of the user's")
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameChart(t *testing.T) {
	t.Parallel()
	p := widget.New(t)
	h, _, out := publisher(t, p)
	testenv.Must(t, h.execute("publish", "-o", out))
	crds, err := manifest.Parse([]byte(p.Read("deploy/crd.yaml")), "")
	testenv.Must(t, err)
	crd, err := crds[0].MarshalJSON()
	testenv.Must(t, err)
	text := strings.NewReplacer("matchLabels: ", "matchLabels: &l ", "labels: {app: "+p.Namespace+"}", "labels: *l", "\n", "\r\n").Replace(p.Read("deploy/operator.yaml"))
	testenv.Must(t, os.RemoveAll(filepath.Join(p.Dir, "deploy")))
	p.Write("deploy/the operator.yml", "\uFEFF# only a comment\r\n---\r\n"+text+"---\r\n")
	p.Write("deploy/crds.json", `{"apiVersion": "v1", "kind": "List", "items": [`+string(crd)+`]}`)
	testenv.Must(t, h.execute("publish", "-o", out, "--check"))

	before := p.Read("dist/prod/values.yaml")
	p.Write("deploy/broken.yaml", "apiVersion: v1\n kind: x\n")
	testenv.ErrorContains(t, h.execute("publish", "-o", out), "deploy/broken.yaml:2")
	if p.Read("dist/prod/values.yaml") != before {
		t.Error("the old output changed")
	}
}

func TestPackageAndPush(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HELM_CONFIG_HOME", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	p, address := widget.New(t), strings.TrimPrefix(server.URL, "http://")
	h, _, out := publisher(t, p)
	testenv.Must(t, h.execute("publish", "-o", out, "--package"))
	archive := p.Read("dist/widget-1.2.3.tgz")
	testenv.Must(t, h.execute("publish", "-o", out, "--push", "oci://"+address+"/charts"))
	testenv.Contains(t, h.out.String(), "Pushed oci://"+address+"/charts/widget:1.2.3@sha256:")

	ref, err := name.ParseReference(address + "/charts/widget:1.2.3")
	testenv.Must(t, err)
	pushed, err := remote.Image(ref)
	testenv.Must(t, err)
	layers, err := pushed.Layers()
	testenv.Must(t, err)
	blob, err := layers[0].Compressed()
	testenv.Must(t, err)
	if data, _ := io.ReadAll(blob); !bytes.Equal(data, []byte(archive)) {
		t.Error("packaging twice gave different bytes")
	}
	for _, bad := range [][]string{{"--push", "https://" + address}, {"--push", "oci://me:secret@" + address}, {"--check", "--package"}} {
		if err := h.execute(append([]string{"publish", "-o", out}, bad...)...); apphost.ExitCode(err) != 2 || strings.Contains(err.Error(), "secret") {
			t.Errorf("%v: %v", bad, err)
		}
	}
}

func TestCallbackAndAddedObjects(t *testing.T) {
	t.Parallel()
	h, o, out := publisher(t, widget.New(t))
	o.WithObjects(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 7}, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "more"}}).
		ConfigureDeployment(func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.PriorityClassName = "urgent"
			d.Spec.Template.Spec.Containers = append([]corev1.Container{{Name: "first", Image: "other:1"}}, d.Spec.Template.Spec.Containers...)
		}).
		WithImage("registry.test/widget:v3")
	testenv.Must(t, h.execute("publish", "-o", out))
	chart := readBack(t, filepath.Join(out, "prod"))
	if pod := chart.Deployment.Spec.Template.Spec; pod.PriorityClassName != "urgent" || pod.Containers[0].Image != "other:1" || pod.Containers[1].Image != "registry.test/widget:v3" {
		t.Errorf("the pod is %v", pod)
	}
	testenv.Contains(t, kinds(chart), "ConfigMap ConfigMap", "PriorityClass")

	o.WithObjects(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}})
	testenv.ErrorContains(t, h.execute("publish", "-o", out), "publish_test.go:", "ConfigMap settings is already among")
	o.WithObjects(&corev1.ConfigMap{Data: map[string]string{"a": "b"}}, nil)
	testenv.ErrorContains(t, h.execute("publish", "-o", out), "needs its apiVersion, kind and name", "an object is nil")
}
