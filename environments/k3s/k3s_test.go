package k3s_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/k3s"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func connect(ctx context.Context, purpose environments.Purpose, opts ...k3s.Option) (*environments.Cluster, error) {
	return k3s.AddCluster(testenv.Host{}, "dev", opts...).Provider().Connect(ctx, environments.Request{Name: "dev", Purpose: purpose})
}

func TestBadOptions(t *testing.T) {
	_, err := connect(t.Context(), environments.ForRun, k3s.WithName("My Cluster"), k3s.WithNodeImage(""))
	testenv.ErrorContains(t, err, `k3s.WithName: "My Cluster" is not valid`, "k3s.WithNodeImage was given an empty string")
}

func TestNoDocker(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	_, err := connect(t.Context(), environments.ForRun)
	testenv.ErrorContains(t, err, "needs Docker", "embedded cluster", "absent.sock")
}

func docker(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("docker", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("docker %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// testCluster is the name of a cluster.
type testCluster string

func (c testCluster) node() string { return "k3s-" + string(c) }

func (c testCluster) container(t *testing.T) string {
	return docker(t, "ps", "--all", "--quiet", "--filter=name="+c.node())
}

func (c testCluster) connect(t *testing.T, purpose environments.Purpose) (*environments.Cluster, error) {
	return connect(t.Context(), purpose, k3s.WithName(string(c)))
}

func (c testCluster) awaitRunning(t *testing.T) {
	testenv.Eventually(t, "the node to start", func() error {
		if docker(t, "ps", "--quiet", "--filter=name="+c.node()) == "" {
			return errors.New("it is not running")
		}
		return nil
	})
}

// killRun starts a run in another process and kills it as soon as its container is up.
func (c testCluster) killRun(t *testing.T) {
	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestK3s$")
	run.Env = append(os.Environ(), "TEST_AS_RUN="+string(c))
	_, err := run.StdinPipe()
	testenv.Must(t, err)
	testenv.Must(t, run.Start())
	c.awaitRunning(t)
	testenv.Must(t, run.Process.Kill())
	_ = run.Wait()
}

func (c testCluster) app(t *testing.T) (*apphost.App, *environments.Environment, *testenv.Output) {
	log := &testenv.Output{}
	app := apphost.New().WithDir(t.TempDir()).WithCommands(func(root *cobra.Command) {
		root.SetOut(log)
		root.SetErr(log)
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the AppHost printed:\n%s", log)
		}
	})
	return app, k3s.AddCluster(app, "dev", k3s.WithName(string(c))), log
}

func TestK3s(t *testing.T) {
	if name := os.Getenv("TEST_AS_RUN"); name != "" {
		_, _ = testCluster(name).connect(t, environments.ForRun)
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	testenv.RequireContainers(t)
	if image := os.Getenv("APPHOST_K3S_IMAGE"); image == "" && os.Getenv("APPHOST_TEST_CONTAINERS") != "require" {
		t.Skip("APPHOST_K3S_IMAGE does not name an image on this machine, and tests never pull one")
	}
	docker(t, "image", "inspect", os.Getenv("APPHOST_K3S_IMAGE"))
	c := testCluster("test-" + strings.ToLower(rand.Text()[:8]))
	t.Cleanup(func() {
		if c.container(t) != "" {
			docker(t, "rm", "--force", "--volumes", c.node())
		}
		cache, _ := os.UserCacheDir()
		_ = os.RemoveAll(filepath.Join(cache, "operatorhost", "k3s", "v1", string(c)))
	})

	t.Run("an interrupted start leaves nothing", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		failed := make(chan error, 1)
		go func() {
			_, err := connect(ctx, environments.ForDeploy, k3s.WithName(string(c)))
			failed <- err
		}()
		c.awaitRunning(t)
		cancel()
		testenv.ErrorContains(t, <-failed, "context canceled")
		if _, err := c.connect(t, environments.ForExisting); !errors.Is(err, environments.ErrNoCluster) {
			t.Fatalf("got %v, want ErrNoCluster", err)
		}
	})

	t.Run("a killed run's cluster can be removed when stopped", func(t *testing.T) {
		c.killRun(t)
		docker(t, "kill", c.node())
		found, err := c.connect(t, environments.ForExisting)
		testenv.Must(t, err)
		testenv.Must(t, found.RemoveAbandoned(t.Context()))
		if c.container(t) != "" {
			t.Error("it is still there")
		}
	})

	c.killRun(t)
	left := c.container(t)
	cluster, err := c.connect(t, environments.ForRun)
	testenv.Must(t, err)
	id := c.container(t)
	if !cluster.Disposable || !cluster.Local || id == left {
		t.Fatalf("got %+v in container %s, and the killed run's was %s", cluster, id, left)
	}
	config, err := cluster.RESTConfig()
	testenv.Must(t, err)

	t.Run("a second run is refused", func(t *testing.T) {
		_, err := c.connect(t, environments.ForRun)
		testenv.ErrorContains(t, err, "another run is using it", "k3s.WithKeep()")
	})

	t.Run("the reaper cannot find it and its port is on loopback", func(t *testing.T) {
		if labels := docker(t, "inspect", "--format={{json .Config.Labels}}", id); strings.Contains(labels, "org.testcontainers") {
			t.Errorf("its labels are %s", labels)
		}
		if ports := docker(t, "port", id); !regexp.MustCompile(`^6443/tcp -> 127\.0\.0\.1:\d+$`).MatchString(ports) {
			t.Errorf("its ports are %s", ports)
		}
	})

	t.Run("it depends on neither the host's cgroups nor its free disk", func(t *testing.T) {
		testenv.Contains(t, docker(t, "inspect", "--format={{.Args}}", id), "image-gc-high-threshold=100", "eviction-hard=")
		// With cgroups v1, the host's namespace is Docker's default.
		mode := docker(t, "inspect", "--format={{.HostConfig.CgroupnsMode}}", id)
		if mode == "host" && docker(t, "info", "--format={{.CgroupVersion}}") == "2" {
			t.Error("it is in the host's cgroup namespace")
		}
	})

	t.Run("a failed import is reported", func(t *testing.T) {
		testenv.ErrorContains(t, cluster.LoadImage(t.Context(), "k3s.go"), "into node "+c.node(), "ctr exited")
	})

	_, err = c.connect(t, environments.ForDeploy)
	testenv.Must(t, err)
	testenv.Must(t, cluster.Close(t.Context()))
	if c.container(t) != id {
		t.Fatal("the run removed a cluster that was deployed to")
	}

	t.Run("the quickstart deploys", func(t *testing.T) {
		app, env, _ := c.app(t)
		app.AddOperator("quickstart", filepath.Join(testenv.Root(t), "samples", "quickstart")).PublishAsKubernetesOperator(env)
		testenv.Must(t, app.Execute(t.Context(), []string{"deploy"}))
		pods, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("quickstart-system").List(t.Context(), metav1.ListOptions{})
		testenv.Must(t, err)
		if len(pods.Items) != 1 || !pods.Items[0].Status.ContainerStatuses[0].Ready {
			t.Errorf("want one ready pod, got %v", pods.Items)
		}
	})

	t.Run("a run's webhooks are called", func(t *testing.T) {
		app, env, log := c.app(t)
		project := widget.New(t).WithWebhooks()
		app.AddOperator("widget", project.Dir).RunWithKubernetes(env)
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() { done <- app.Execute(ctx, []string{"run"}) }()
		defer func() {
			cancel()
			testenv.Must(t, <-done)
		}()
		testenv.Eventually(t, "the run to be ready", func() error {
			if len(done) == 0 && !strings.Contains(log.String(), "Press Ctrl-C") {
				return errors.New("it is starting")
			}
			return nil
		})
		in := project.In(config)
		_, err := in.Create("large", 101)
		testenv.ErrorContains(t, err, "too large")
		_, err = in.Create("defaulted", 0)
		testenv.Must(t, err)
		converted, err := in.Widgets("v2").Get(t.Context(), "defaulted", metav1.GetOptions{})
		testenv.Must(t, err)
		if width, _, _ := unstructured.NestedInt64(converted.Object, "spec", "width"); width != 7 {
			t.Errorf("want a width of 7, got %v", converted)
		}
	})

	t.Run("a kept cluster that is stopped is left alone", func(t *testing.T) {
		docker(t, "kill", id)
		_, err := c.connect(t, environments.ForExisting)
		testenv.ErrorContains(t, err, "docker start "+c.node())
		if c.container(t) != id {
			t.Error("it was removed")
		}
	})
}
