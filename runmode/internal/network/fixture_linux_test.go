package network

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const namespace = metav1.NamespaceDefault

// peerSpec copies the peer into a module of an old language version.
func peerSpec(t testing.TB) gobuild.Spec {
	dir := filepath.Join(t.TempDir(), "my peer")
	testenv.Must(t, os.CopyFS(dir, os.DirFS("testdata/peer")))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.test/peer\n\ngo 1.16\n"), 0o600))
	return gobuild.Spec{Dir: dir, Scratch: t.TempDir(), Output: filepath.Join(t.TempDir(), "peer")}
}

// client is the peer as a local process.
type client struct {
	t        testing.TB
	in       io.Writer
	out      *bufio.Reader
	warnings *testenv.Output
}

func startClient(t testing.TB, clients *kube.Clients, closed string) client {
	spec := peerSpec(t)
	hook, err := NewHook(t.Context(), spec.Dir)
	testenv.Must(t, err)
	spec, err = hook.AddTo(spec)
	testenv.Must(t, err)
	testenv.Must(t, gobuild.Build(t.Context(), spec))
	c := client{t: t, warnings: &testenv.Output{}}
	gateway, err := Start(Input{Clients: clients, Namespace: namespace, Closed: closed, Warn: func(w string) { fmt.Fprintln(c.warnings, w) }})
	testenv.Must(t, err)
	t.Cleanup(gateway.Close)
	cmd := exec.CommandContext(t.Context(), spec.Output)
	cmd.Env = gateway.Env(t.Context())
	c.in, err = cmd.StdinPipe()
	testenv.Must(t, err)
	out, err := cmd.StdoutPipe()
	testenv.Must(t, err)
	c.out = bufio.NewReader(out)
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return c
}

func (c client) do(line string) string {
	fmt.Fprintln(c.in, line)
	answer, err := c.out.ReadString('\n')
	testenv.Must(c.t, err)
	return strings.TrimSpace(answer)
}

func (c client) expect(line, want string) {
	c.t.Helper()
	if got := c.do(line); !strings.Contains(got, want) {
		c.t.Errorf("%s gave %q, want %q; the warnings are: %s", line, got, want, c.warnings)
	}
}

func clientsOf(t testing.TB, cluster *environments.Cluster) *kube.Clients {
	config, err := cluster.RESTConfig()
	testenv.Must(t, err)
	clients, err := kube.NewClients(config)
	testenv.Must(t, err)
	return clients
}

// addServices creates the Service db, and the headless one peers. It returns db's address.
func addServices(t testing.TB, clients *kube.Clients) (clusterIP string) {
	for _, name := range []string{"peers", "db"} {
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": "peer"},
			Ports:    []corev1.ServicePort{{Name: "echo", Port: 70, TargetPort: intstr.FromString("echo")}, {Name: "tls", Port: 443, TargetPort: intstr.FromInt32(8443)}},
		}}
		if name == "peers" {
			service.Spec.ClusterIP = corev1.ClusterIPNone
		}
		created, err := clients.Typed.CoreV1().Services(namespace).Create(t.Context(), service, metav1.CreateOptions{})
		testenv.Must(t, err)
		clusterIP = created.Spec.ClusterIP
	}
	return clusterIP
}

// addPod returns once the pod is behind its Services.
func addPod(t testing.TB, clients *kube.Clients, image string) (pod *corev1.Pod) {
	pods := clients.Typed.CoreV1().Pods(namespace)
	testenv.Eventually(t, "the pod to be created", func() (err error) {
		pod, err = pods.Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "peer-0", Labels: map[string]string{"app": "peer"}},
			Spec: corev1.PodSpec{Hostname: "peer-0", Subdomain: "peers", TerminationGracePeriodSeconds: new(int64), Containers: []corev1.Container{{
				Name: "peer", Image: image, ImagePullPolicy: corev1.PullNever, Args: []string{"serve"},
				Ports:          []corev1.ContainerPort{{Name: "echo", ContainerPort: 7000}},
				Env:            []corev1.EnvVar{{Name: "UID", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}}}},
				ReadinessProbe: &corev1.Probe{PeriodSeconds: 1, ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(7000)}}},
			}}},
		}, metav1.CreateOptions{})
		return err
	})
	testenv.Eventually(t, "the pod to be an endpoint", func() error {
		list, err := clients.Typed.DiscoveryV1().EndpointSlices(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "kubernetes.io/service-name in (db, peers)"})
		testenv.Must(t, err)
		behind := 0
		for _, slice := range list.Items {
			for _, endpoint := range readyEndpoints(slice) {
				if endpoint.TargetRef.UID == pod.UID {
					behind, pod.Status.PodIP = behind+1, endpoint.Addresses[0]
				}
			}
		}
		if behind < 2 {
			return fmt.Errorf("it is behind %d Services", behind)
		}
		return nil
	})
	return pod
}
