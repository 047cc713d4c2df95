package network

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

const isolatedVariable = "APPHOST_TEST_ISOLATED"

// isolated runs the test again in a network namespace that has only loopback, and reports whether this is that run.
func isolated(t *testing.T) bool {
	if os.Getenv(isolatedVariable) != "" {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		testenv.Must(t, err)
		request, err := unix.NewIfreq("lo")
		testenv.Must(t, err)
		request.SetUint16(unix.IFF_UP)
		testenv.Must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
		return true
	}
	// The control plane may have to be built, which needs the network.
	testenv.Config(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Skipf("this test needs a network namespace: %v", err)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func embeddedCluster(t *testing.T, options ...embedded.Option) *kube.Clients {
	cluster, err := embedded.AddCluster(testenv.Host{}, "dev", options...).Provider().Connect(t.Context(), environments.Request{Name: "dev"})
	testenv.Must(t, err)
	t.Cleanup(func() { _ = cluster.Close(context.Background()) })
	return clientsOf(t, cluster)
}

// With only loopback, a dial that reached the machine's own network says "network is unreachable". The hook's refusals say otherwise.
func TestNothingIsDialledWhereNothingCanAnswer(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	const ownNetwork = "network is unreachable"
	bare := embeddedCluster(t)
	c, clusterIP := startClient(t, bare, ""), addServices(t, bare)
	for _, address := range []string{"db:70", "db.default.svc:70", clusterIP + ":70", "10.96.200.200:80"} {
		c.expect("greet "+address, "connection refused")
	}
	c.expect("greet absent.default.svc.cluster.local:70", "no such host")
	c.expect("hosts absent.default.svc.cluster.local", "no such host")
	c.expect("udp "+clusterIP+":53", "no route to host")
	testenv.Contains(t, c.warnings.String(), "the cluster has no nodes", "--cluster kind")

	local, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer local.Close()
	c.expect("control "+local.Addr().String(), "controlled=true <nil>")
	c.expect("control 192.168.7.7:80", "controlled=true dial tcp 192.168.7.7:80: connect: "+ownNetwork)
	c.expect("hosts outside.test", ownNetwork)

	simulated := embeddedCluster(t, embedded.WithSimulatedNodes())
	addServices(t, simulated)
	pod := addPod(t, simulated, "none")
	for closed, why := range map[string]string{"": "runs no containers", "it is far away": "since it is far away"} {
		c = startClient(t, simulated, closed)
		for _, address := range []string{"db:70", "peer-0.peers:7000", pod.Status.PodIP + ":7000"} {
			c.expect("greet "+address, "no route to host")
		}
		testenv.Contains(t, c.warnings.String(), why)
	}
}

func TestAToolchainWithoutTheVariablesIsNamed(t *testing.T) {
	root := t.TempDir()
	testenv.Must(t, os.MkdirAll(filepath.Join(root, "src", "net"), 0o700))
	_, err := checkToolchain(root, "go1.99", "", t.TempDir())
	testenv.ErrorContains(t, err, "net package of go1.99")
}
