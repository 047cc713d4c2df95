//go:build linux

package embedded_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestPersistentDataKeepsItsVersion(t *testing.T) {
	testenv.Cluster(t) // builds the program
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	dir := t.TempDir()
	connect := func(purpose environments.Purpose, opts ...embedded.Option) (*environments.Cluster, error) {
		return embedded.AddCluster(testenv.Host{}, "dev", append(opts, embedded.WithPersistentData())...).Provider().
			Connect(t.Context(), environments.Request{Name: "dev", Purpose: purpose, StateDir: dir})
	}
	expect134 := func(cluster *environments.Cluster, err error) {
		t.Helper()
		testenv.Must(t, err)
		defer func() { testenv.Must(t, cluster.Close(t.Context())) }()
		testenv.Contains(t, cluster.Description, "emulating Kubernetes 1.34")
		discovery := clientOf(t, cluster).Discovery()
		if version := must(discovery.ServerVersion())(t); version.EmulationMinor != "34" {
			t.Errorf("the version is %#v", version)
		}
		// This kind reached v1 in Kubernetes 1.36.
		for _, resource := range must(discovery.ServerResourcesForGroupVersion("admissionregistration.k8s.io/v1"))(t).APIResources {
			if resource.Kind == "MutatingAdmissionPolicy" {
				t.Errorf("%s is served", resource.Name)
			}
		}
	}

	_, err := connect(environments.ForRun, embedded.WithKubernetesVersion("1.20"))
	testenv.ErrorContains(t, err, "1.34 to 1.37")
	expect134(connect(environments.ForRun, embedded.WithKubernetesVersion("v1.34")))
	_, err = connect(environments.ForRun, embedded.WithKubernetesVersion("1.37"))
	testenv.ErrorContains(t, err, "made with Kubernetes 1.34", "--delete-cluster")
	expect134(connect(environments.ForRun))
	expect134(connect(environments.ForExisting, embedded.WithKubernetesVersion("1.36")))

	record := filepath.Join(dir, "embedded", "cluster.json")
	text := string(must(os.ReadFile(record))(t))
	for field, want := range map[string]string{"": "made with Kubernetes 1.37", `,"kubernetes":"1.99"`: "this release cannot run"} {
		testenv.Must(t, os.WriteFile(record, []byte(strings.Replace(text, `,"kubernetes":"1.34"`, field, 1)), 0o600))
		_, err = connect(environments.ForRun, embedded.WithKubernetesVersion("1.34"))
		testenv.ErrorContains(t, err, want)
	}
}
