package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/apphost/apphosttest"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/internal/testenv"
	cachev1 "github.com/operatorhost/operatorhost/samples/cache/api/v1"
)

// lent is a cluster that the test removes.
type lent environments.Cluster

func (l lent) Connect(context.Context, environments.Request) (*environments.Cluster, error) {
	l.Close, l.Disposable = nil, false
	return (*environments.Cluster)(&l), nil
}

// packRedis is for Debian's redis-check-rdb, which is the server under another name.
const packRedis = `set -e; mkdir -p usr/bin; cp "$(command -v redis-check-rdb)" usr/bin/redis-server; cp "$(command -v redis-cli)" usr/bin
for library in $(ldd usr/bin/* | grep -o '/[^ ]*\.so[^ ]*' | sort -u); do cp --parents "$library" .; done
tar c . | docker import - "$1"`

func redisImage(t *testing.T) string {
	if _, err := exec.LookPath("redis-check-rdb"); err != nil && os.Getenv("APPHOST_TEST_CONTAINERS") != "require" {
		t.Skipf("this test needs Debian's redis-tools: %v", err)
	}
	name := fmt.Sprint("cache-redis:test-", os.Getpid())
	cmd := exec.CommandContext(t.Context(), "sh", "-c", packRedis, "sh", name)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Cleanup(func() { _ = exec.Command("docker", "image", "rm", name).Run() })
	return name
}

func TestItConfiguresRedisOnKind(t *testing.T) {
	testenv.RequireContainers(t)
	image := redisImage(t)
	cluster, err := kind.AddCluster(testenv.Host{}, "kind").Provider().Connect(t.Context(), environments.Request{
		Name: "kind", AppID: fmt.Sprint("cache-", os.Getpid()), StateDir: t.TempDir(),
	})
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, cluster.Close(context.Background())) })
	kubeconfig := filepath.Join(t.TempDir(), "config")
	testenv.Must(t, clientcmd.WriteToFile(*cluster.Kubeconfig, kubeconfig))

	// The pod comes second, since it needs the cluster's DNS, which is slow to start.
	for _, flags := range [][]string{{"--as-service-account"}, {"--in-pod"}} {
		t.Run(flags[0], func(t *testing.T) {
			app := apphost.New()
			declare(app, app.AddEnvironment("dev", lent(*cluster)), image)
			host := apphosttest.Start(t, app, flags...)
			caches := cachev1.GroupVersion.WithResource("caches")
			expect := func(maxMemory string) {
				cache := host.WaitForCondition("dev", caches, "cache-system", "sessions", cachev1.ConditionReady)
				version, _, _ := unstructured.NestedString(cache.Object, "status", "version")
				out, err := exec.CommandContext(t.Context(), "kubectl", "--kubeconfig", kubeconfig, "exec", "--namespace=cache-system", "sessions-1", "--",
					"redis-cli", "info").CombinedOutput()
				testenv.Must(t, err)
				testenv.Contains(t, string(out), "redis_version:"+version+"\r", "maxmemory_human:"+maxMemory)
			}
			expect("32.00M")
			_, err := dynamic.NewForConfigOrDie(host.Config("dev")).Resource(caches).Namespace("cache-system").
				Patch(t.Context(), "sessions", types.MergePatchType, []byte(`{"spec":{"maxMemory":"48Mi"}}`), metav1.PatchOptions{})
			testenv.Must(t, err)
			expect("48.00M")
			if strings.Contains(host.Output(), "may not") {
				t.Error("its role lacks a right")
			}
		})
	}
}
