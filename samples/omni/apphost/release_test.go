package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

// shell runs helm, kubectl and docker. The first two have the cluster, and none of the user's settings.
type shell struct {
	t    *testing.T
	home string
}

func newShell(t *testing.T, cluster *environments.Cluster) shell {
	testenv.RequireProgram(t, "helm")
	testenv.RequireProgram(t, "kubectl")
	s := shell{t, t.TempDir()}
	testenv.Must(t, clientcmd.WriteToFile(*cluster.Kubeconfig, filepath.Join(s.home, "kubeconfig")))
	return s
}

func (s shell) run(program string, args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	if program != "docker" {
		cmd.Env = []string{"KUBECONFIG=" + filepath.Join(s.home, "kubeconfig"), "HOME=" + s.home}
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// localRegistry is on loopback for this machine, and at the gateway of the node's network for the node.
type localRegistry struct {
	address string
	// pulled has the digests and tags that the node asked for.
	pulled sync.Map
}

func newLocalRegistry(s shell) *localRegistry {
	r, handler := &localRegistry{}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	loopback := httptest.NewServer(handler)
	s.t.Cleanup(loopback.Close)
	r.address = loopback.Listener.Addr().String()

	node := s.run("kubectl", "get", "nodes", "--output=jsonpath={.items[0].metadata.name}")
	gateway := s.run("docker", "inspect", "--format={{range .NetworkSettings.Networks}}{{.Gateway}}{{end}}", node)
	listener, err := net.Listen("tcp", net.JoinHostPort(gateway, "0"))
	testenv.Must(s.t, err)
	forNode := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.pulled.Store(path.Base(req.URL.Path), true)
		handler.ServeHTTP(w, req)
	})}}
	forNode.Start()
	s.t.Cleanup(forNode.Close)
	s.run("docker", "exec", node, "sh", "-c", `mkdir -p "$1" && echo "$2" >"$1/hosts.toml"`, "sh",
		"/etc/containerd/certs.d/"+r.address, fmt.Sprintf("[host.%q]", forNode.URL))
	return r
}

// testRelease installs one version with Helm, and the next from install.yaml. The cluster has no operator yet.
func testRelease(t *testing.T, cluster *environments.Cluster) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is the gateway of the node's network an address of this machine")
	}
	// The tests must not read this machine's credentials.
	credentials := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(credentials, "config.json"), []byte("{}"), 0o600))
	s := newShell(t, cluster)
	r, state := newLocalRegistry(s), t.TempDir()
	t.Setenv("DOCKER_CONFIG", credentials)
	t.Setenv("HELM_CONFIG_HOME", credentials)

	release := func(version string) (dir string, index publish.ReleaseResult) {
		dir = t.TempDir()
		// A second architecture would compile Kubernetes' client once more.
		app := withSimulator(state, cluster, publish.WithPlatforms("linux/"+runtime.GOARCH))
		testenv.Must(t, app.Execute(t.Context(), []string{"release", version, "--registry", r.address + "/team", "-o", dir}))
		text, err := os.ReadFile(filepath.Join(dir, "release.json"))
		testenv.Must(t, err)
		testenv.Must(t, json.Unmarshal(text, &index))
		return dir, index
	}
	runs := func(index publish.ReleaseResult, namespace string) {
		t.Helper()
		s.run("kubectl", "wait", "deployment", "--all", "--namespace=omni-system", "--for=condition=Available", "--timeout=5m")
		images := s.run("kubectl", "get", "pods", "--namespace=omni-system", "--output=jsonpath={..containerStatuses[*].imageID}")
		if len(index.Images) != 2 {
			t.Fatalf("want the operator's image and the simulator's, got %v", index.Images)
		}
		for _, img := range index.Images {
			testenv.Contains(t, images, img.Digest)
			if _, pulled := r.pulled.Load(img.Digest); !pulled {
				t.Errorf("the node never asked the registry for %s", img.Reference)
			}
		}
		reconciles(t, cluster, namespace)
	}

	_, first := release("v1.0.0")
	s.run("helm", "install", "omni", "oci://"+r.address+"/team/charts/omni", "--version=1.0.0", "--plain-http",
		"--namespace=omni-system", "--create-namespace", "--set=global.omni.certificates=generated")
	runs(first, "by-chart")
	s.run("helm", "uninstall", "omni", "--namespace=omni-system", "--wait")
	s.run("kubectl", "delete", "crd", "--all")
	s.run("kubectl", "delete", "pods", "--all", "--namespace=omni-system")

	dir, second := release("v1.1.0")
	s.run("kubectl", "apply", "--filename=testdata/cert-manager-kinds.yaml")
	s.run("kubectl", "wait", "crd", "--all", "--for=condition=Established", "--timeout=5m")
	s.run("kubectl", "apply", "--server-side", "--filename="+filepath.Join(dir, "install.yaml"))
	standInForCertManager(s)
	runs(second, "by-file")
	// With its kinds left behind, a deploy would count on cert-manager.
	s.run("kubectl", "delete", "--ignore-not-found", "--filename="+filepath.Join(dir, "install.yaml"), "--filename=testdata/cert-manager-kinds.yaml")
}

// standInForCertManager issues the Certificate, and injects it into the webhooks that ask for it.
func standInForCertManager(s shell) {
	fields := strings.Fields(s.run("kubectl", "get", "certificates", "--namespace=omni-system",
		"--output=jsonpath={.items[0].metadata.name} {.items[0].spec.secretName} {.items[0].spec.dnsNames[*]}"))
	name, secret, hosts := fields[0], fields[1], fields[2:]
	chain, key, err := cert.GenerateSelfSignedCertKey(hosts[0], nil, hosts[1:])
	testenv.Must(s.t, err)
	s.run("kubectl", "create", "secret", "generic", secret, "--namespace=omni-system",
		"--from-literal=tls.crt="+string(chain), "--from-literal=tls.key="+string(key))

	asking := `{.items[?(@.metadata.annotations.cert-manager\.io/inject-ca-from=="omni-system/` + name + `")].metadata.name}`
	configuration := "validatingwebhookconfiguration/" + s.run("kubectl", "get", "validatingwebhookconfigurations", "--output=jsonpath="+asking)
	var patches []string
	for i := range strings.Fields(s.run("kubectl", "get", configuration, "--output=jsonpath={.webhooks[*].name}")) {
		patches = append(patches,
			fmt.Sprintf(`{"op":"add","path":"/webhooks/%d/clientConfig/caBundle","value":%q}`, i, base64.StdEncoding.EncodeToString(chain)))
	}
	s.run("kubectl", "patch", configuration, "--type=json", "--patch=["+strings.Join(patches, ",")+"]")
}
