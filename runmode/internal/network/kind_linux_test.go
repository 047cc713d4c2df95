package network

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// kindWithPeer returns a cluster whose node has the peer's image, and that image's name.
func kindWithPeer(t testing.TB) (*kube.Clients, string) {
	testenv.RequireContainers(t)
	cluster, err := kind.AddCluster(testenv.Host{}, "kind").Provider().Connect(t.Context(), environments.Request{
		Name: "kind", AppID: fmt.Sprint("network-", os.Getpid()), StateDir: t.TempDir(),
	})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, cluster.Close(context.Background())) })
	built, err := image.Build(t.Context(), image.Spec{Build: peerSpec(t), Path: "/peer", Archs: []string{runtime.GOARCH}, Uncompressed: true}, image.Access{})
	testenv.Must(t, err)
	archive := filepath.Join(t.TempDir(), "peer.tar")
	testenv.Must(t, built.Save(archive, "apphost.local/peer"))
	testenv.Must(t, cluster.LoadImage(t.Context(), archive))
	return clientsOf(t, cluster), "apphost.local/peer:" + built.Tag
}

// Each address here is shown to be refused, and not dialled, by TestNothingIsDialledWhereNothingCanAnswer.
func TestOnKind(t *testing.T) {
	t.Parallel()
	clients, peerImage := kindWithPeer(t)
	c, clusterIP := startClient(t, clients, ""), addServices(t, clients)
	pod := addPod(t, clients, peerImage)
	for _, address := range []string{
		"db:70", "db.default:70", "db.default.svc:70", "DB.default.svc.cluster.local.:70", clusterIP + ":70",
		"peers:7000", "peer-0.peers:7000", "peer-0.peers.default.svc.cluster.local:7000", pod.Status.PodIP + ":7000",
	} {
		c.expect("greet "+address, string(pod.UID))
	}
	c.expect("https db.default.svc", "db.default.svc")
	c.expect("https kubernetes.default.svc/livez", "ok")
	c.expect("hosts peers.default.svc.cluster.local", pod.Status.PodIP)
	c.expect("srv peers.default.svc.cluster.local", "peer-0.peers.default.svc.cluster.local.:7000")
	c.expect("many db:70", "all echoed")

	testenv.Must(t, clients.Typed.CoreV1().Pods(namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
	replacement := addPod(t, clients, peerImage)
	c.expect("greet peer-0.peers:7000", string(replacement.UID))
	c.expect("greet db:70", string(replacement.UID))
	if warnings := c.warnings.String(); warnings != "" {
		t.Errorf("it warned: %s", warnings)
	}
}

// BenchmarkFirstConnection is a lookup, a dial and the server's greeting, through a gateway that has asked the cluster nothing yet.
func BenchmarkFirstConnection(b *testing.B) {
	clients, peerImage := kindWithPeer(b)
	addServices(b, clients)
	pod := addPod(b, clients, peerImage)
	for b.Loop() {
		b.StopTimer()
		c := startClient(b, clients, "")
		b.StartTimer()
		c.expect("greet db:70", string(pod.UID))
	}
}
