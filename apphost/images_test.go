package apphost_test

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestMistakesInImages(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	image := h.AddLocalImage("redis", "Not An Image")
	h.AddParameter("redis-image")
	h.AddExecutable("other", "true").WithImage("registry.test/other")
	h.AddGoApp("api", ".").WithImage("Not Valid")
	h.AddExecutable("tool", "true", image.Name())
	h.AddOperator("widget", ".").WithEnv("A", "${apphost:absent.image}")
	testenv.ErrorContains(t, h.execute("run"), `image "redis"`, `the parameter "redis-image" has the name`, "only an operator can be given", `no image "absent"`,
		"WithImage applies only to a Go app", `"Not Valid" is not an image`)
}

// withImages is an operator that prints the names of its own image, a built one and a local one.
func withImages(t *testing.T, cluster *environments.Cluster) onNodes {
	local := os.Getenv("APPHOST_TEST_BUSYBOX_IMAGE")
	if local == "" {
		t.Skip("APPHOST_TEST_BUSYBOX_IMAGE does not name an image on this machine")
	}
	p := widget.New(t)
	p.Write("helper/main.go", helperSource)
	p.Edit("deploy/operator.yaml", "--leader-elect", `"--own=widget:v1"`)
	p.Edit("main.go", "\tflag.Parse()\n", `	own := flag.String("own", "", "an image")
	flag.Parse()
	fmt.Println("images", *own, os.Getenv("BUILT"), os.Getenv("TAKEN"))
`)
	n := newOnNodes(t, cluster, p)
	n.operator.WithMain(".").
		WithEnv("BUILT", n.AddGoImage("helper", filepath.Join(p.Dir, "helper")).Name()).
		WithEnv("TAKEN", n.AddLocalImage("base", local).Name())
	return n
}

func testOperandImages(t *testing.T, cluster *environments.Cluster) {
	n := withImages(t, cluster)
	r := n.run()
	start := func(name, pattern, want string, c corev1.Container) {
		t.Helper()
		c.Name, c.Image, c.ImagePullPolicy = "main", n.last(pattern), corev1.PullNever
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever}}
		pod.Spec.Containers = []corev1.Container{c}
		// The namespace's default account may not be there yet.
		testenv.Eventually(t, "the pod to be created", func() error {
			_, err := n.client.CoreV1().Pods(n.Namespace).Create(t.Context(), pod, metav1.CreateOptions{})
			return err
		})
		n.awaitLog(name, "main", want)
	}
	start("own", `\] images (\S+)`, "-webhook-port", corev1.Container{Args: []string{"--help"}})
	start("taken", `\] images \S+ \S+ (\S+)`, "from the engine", corev1.Container{Command: []string{"sh", "-c", "echo from the engine"}})
	n.Edit("helper/main.go", "helper one", "helper two")
	r.awaitState("widget", event.Ready, restarts(1))
	start("built", `\] images \S+ (\S+)`, "helper two", corev1.Container{Args: []string{"once"}})
}

func testImagesGoToARegistry(t *testing.T, cluster *environments.Cluster) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	prefix := strings.TrimPrefix(server.URL, "http://") + "/team"
	n := withImages(t, cluster)
	n.run("--registry", prefix)
	for image := range strings.FieldsSeq(n.last(`\] images (\S+ \S+ \S+)`)) {
		testenv.Contains(t, image, prefix, "@sha256:")
		ref, err := name.ParseReference(image)
		testenv.Must(t, err)
		_, err = remote.Head(ref)
		testenv.Must(t, err)
	}
}

func testDeployedImages(t *testing.T, cluster *environments.Cluster) {
	n := withImages(t, cluster)
	n.operator.PublishAsKubernetesOperator(n.AddEnvironment("prod", sharedCluster{cluster}))
	testenv.Must(t, n.execute("deploy", "--yes"))
	pods, err := n.client.CoreV1().Pods(n.Namespace).List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	loaded := func(name string) string {
		return regexp.MustCompile(`apphost.local/` + name + `:[0-9a-f]{16}`).FindString(n.log.String())
	}
	n.awaitLog(pods.Items[0].Name, "manager", "images "+pods.Items[0].Spec.Containers[0].Image+" "+loaded("helper")+" "+loaded("base")+"\n")
}
