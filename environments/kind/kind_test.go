package kind_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/kind"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func connect(ctx context.Context, purpose environments.Purpose, opts ...kind.Option) (*environments.Cluster, error) {
	return kind.AddCluster(testenv.Host{}, "dev", opts...).Provider().Connect(ctx, environments.Request{Name: "dev", Purpose: purpose})
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string][]kind.Option{
		`"My Cluster" is not valid`: {kind.WithName("My Cluster")},
		"at most 49":                {kind.WithName(strings.Repeat("x", 50))},
		`both "a" and "b"`:          {kind.WithName("a"), kind.WithName("b")},
		"an empty string":           {kind.WithNodeImage("")},
	} {
		_, err := connect(t.Context(), environments.ForRun, opts...)
		expectError(t, err, want)
	}
}

func TestNoDocker(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
	_, err := connect(t.Context(), environments.ForRun)
	expectError(t, err, "needs Docker, Podman or nerdctl")

	const asleep = "#!/bin/sh\n[ $1 = -v ] && echo Docker version 1 && exit\necho no daemon >&2; exit 1\n"
	check(t, os.WriteFile(filepath.Join(dir, "docker"), []byte(asleep), 0o700))
	_, err = connect(t.Context(), environments.ForRun)
	expectError(t, err, "start it and try again")
	expectError(t, err, "no daemon")
}

// testCluster is a name for a cluster that is removed when the test ends.
type testCluster struct {
	*testing.T
	name string
}

func newTestCluster(t *testing.T) testCluster {
	c := testCluster{t, "test-" + strings.ToLower(rand.Text()[:8])}
	home := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("KUBECONFIG", filepath.Join(home, "config"))
	t.Cleanup(func() {
		if c.container() != "" {
			c.docker("rm", "--force", "--volumes", c.node())
		}
		if entries, _ := os.ReadDir(home); len(entries) > 0 {
			t.Error("the user's kubeconfig was written")
		}
	})
	return c
}

func (c testCluster) node() string { return c.name + "-control-plane" }

func (c testCluster) docker(args ...string) string {
	c.Helper()
	out, err := exec.Command("docker", args...).CombinedOutput()
	if err != nil {
		c.Fatalf("docker %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (c testCluster) container() string {
	return c.docker("ps", "--all", "--quiet", "--filter=name="+c.node())
}

func (c testCluster) connect(purpose environments.Purpose) (*environments.Cluster, error) {
	return connect(c.Context(), purpose, kind.WithName(c.name))
}

func (c testCluster) waitForContainer() (id string) {
	testenv.Eventually(c.T, "the node to appear", func() error {
		id = c.container()
		if id == "" {
			return errors.New("there is none")
		}
		return nil
	})
	return id
}

func TestInterruptedCreationLeavesNothing(t *testing.T) {
	testenv.RequireContainers(t)
	c := newTestCluster(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error)
	go func() {
		_, err := connect(ctx, environments.ForDeploy, kind.WithName(c.name))
		failed <- err
	}()
	c.waitForContainer()
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) || c.container() != "" {
		t.Fatalf("got %v and container %q", err, c.container())
	}
	if _, err := c.connect(environments.ForExisting); !errors.Is(err, environments.ErrNoCluster) {
		t.Fatalf("got %v, want ErrNoCluster", err)
	}
}

func TestThrowAwayClusterOfAKilledRunIsReclaimed(t *testing.T) {
	if name := os.Getenv("TEST_AS_RUN"); name != "" {
		_, err := connect(t.Context(), environments.ForRun, kind.WithName(name))
		fmt.Println(err)
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	testenv.RequireContainers(t)
	c := newTestCluster(t)
	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	run.Env = append(os.Environ(), "TEST_AS_RUN="+c.name)
	_, err := run.StdinPipe()
	check(t, err)
	stdout, err := run.StdoutPipe()
	check(t, err)
	check(t, run.Start())
	if said, _ := bufio.NewReader(stdout).ReadString('\n'); said != "<nil>\n" {
		t.Fatalf("the first run said %q", said)
	}
	_, err = c.connect(environments.ForRun)
	expectError(t, err, "another run is using it")
	left := c.container()
	check(t, run.Process.Kill())
	_ = run.Wait()
	found, err := c.connect(environments.ForExisting)
	check(t, err)
	if _, err := found.RESTConfig(); err != nil || found.RemoveAbandoned == nil {
		t.Fatalf("got %+v (%v), want a connection that offers removal", found, err)
	}

	cluster, err := c.connect(environments.ForRun)
	check(t, err)
	if !cluster.Disposable || !cluster.Local || c.container() == left {
		t.Errorf("got %+v in container %s, and the killed run's was %s", cluster, c.container(), left)
	}
	expectError(t, found.RemoveAbandoned(t.Context()), "no longer abandoned")
	check(t, cluster.Close(t.Context()))
	if c.container() != "" {
		t.Error("the cluster outlived its run")
	}

	// A run that is killed as it creates the cluster, and then a reboot.
	run = exec.CommandContext(t.Context(), os.Args[0], run.Args[1:]...)
	run.Env = append(os.Environ(), "TEST_AS_RUN="+c.name)
	_, err = run.StdinPipe()
	check(t, err)
	check(t, run.Start())
	testenv.Eventually(t, "the node to start", func() error {
		if c.docker("ps", "--quiet", "--filter=name="+c.node()) == "" {
			return errors.New("it is not running")
		}
		return nil
	})
	check(t, run.Process.Kill())
	_ = run.Wait()
	c.docker("kill", c.node())
	found, err = c.connect(environments.ForExisting)
	check(t, err)
	_, err = found.RESTConfig()
	expectError(t, err, "apphost clean")
	check(t, found.RemoveAbandoned(t.Context()))
	if c.container() != "" {
		t.Error("the stopped cluster is still there")
	}
}

func TestDeployTargetIsKept(t *testing.T) {
	testenv.RequireContainers(t)
	other := testenv.Cluster(t).Kubeconfig // before the cache folder moves
	c := newTestCluster(t)
	run, err := c.connect(environments.ForRun)
	check(t, err)
	id := c.container()
	target, err := c.connect(environments.ForDeploy)
	check(t, err)
	check(t, run.Close(t.Context()))
	later, err := c.connect(environments.ForRun)
	check(t, err)
	if target.Disposable || later.Disposable || later.Close != nil || c.container() != id {
		t.Fatalf("got %+v in container %q, want it kept in %s", later, c.container(), id)
	}

	t.Run("images load through its context", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "config")
		t.Setenv("KUBECONFIG", path)
		check(t, clientcmd.WriteToFile(*target.Kubeconfig, path))
		cluster, err := kind.ForContext("kind-"+c.name).Connect(t.Context(), environments.Request{})
		check(t, err)
		image, err := random.Image(64, 1)
		check(t, err)
		archive := filepath.Join(t.TempDir(), "my image.tar")
		check(t, tarball.WriteToFile(archive, name.MustParseReference("example.test/loaded:1"), image))
		check(t, cluster.LoadImage(t.Context(), archive))
		if images := c.docker("exec", c.node(), "ctr", "--namespace=k8s.io", "images", "list", "--quiet"); !strings.Contains(images, "example.test/loaded:1") {
			t.Errorf("the node has only:\n%s", images)
		}
		expectError(t, cluster.LoadImage(t.Context(), path), "into node "+c.node())
	})

	t.Run("another cluster under its name is not local", func(t *testing.T) {
		other.Contexts["kind-"+c.name] = other.Contexts[other.CurrentContext]
		path := filepath.Join(t.TempDir(), "config")
		t.Setenv("KUBECONFIG", path)
		check(t, clientcmd.WriteToFile(*other, path))
		cluster, err := kind.ForContext("kind-"+c.name).Connect(t.Context(), environments.Request{})
		check(t, err)
		if cluster.LoadImage != nil || cluster.Local {
			t.Error("it is taken for the cluster on this machine")
		}
		other.CurrentContext = "kind-" + c.name
		check(t, clientcmd.WriteToFile(*other, path))
		_, err = kind.ForCurrentContext().Connect(t.Context(), environments.Request{})
		expectError(t, err, "may be a tunnel")
	})

	c.docker("kill", c.node())
	_, err = c.connect(environments.ForRun)
	expectError(t, err, "docker start "+c.node())
	if c.container() != id {
		t.Error("the stopped cluster was removed")
	}
}
