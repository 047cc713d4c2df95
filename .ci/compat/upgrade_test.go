//go:build linux

package compat_test

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

// upgradeInPlace installs the released chart with the helm program, and requires an upgrade to the present one to change no Deployment.
func upgradeInPlace(t *testing.T, w workspace, kubeconfig string, cluster kubernetes.Interface) {
	testenv.RequireProgram(t, "helm")
	helm := func(args ...string) {
		cmd := exec.Command("helm", append(args, "--namespace", "upgraded")...)
		cmd.Env = append(slices.Clone(w.env), "KUBECONFIG="+kubeconfig)
		run(t, cmd)
	}
	specs := func() map[types.UID]appsv1.DeploymentSpec {
		all, err := cluster.AppsV1().Deployments("upgraded").List(t.Context(), metav1.ListOptions{})
		testenv.Must(t, err)
		found := map[types.UID]appsv1.DeploymentSpec{}
		for _, d := range all.Items {
			found[d.UID] = d.Spec
		}
		return found
	}
	const values = "global.hooked.certificates=generated,global.parameters.token.value=secret,hooked.replicas=2,hooked.image.tag=v7"
	helm("install", "full", w.path("released-chart"), "--create-namespace", "--set", values)
	before := specs()
	if len(before) == 0 {
		t.Fatal("the released chart installed no Deployment")
	}
	for _, how := range [][]string{{"--reuse-values"}, {"--reset-values", "--set", values}} {
		helm(append([]string{"upgrade", "full", w.path("output/full")}, how...)...)
		if diff := cmp.Diff(before, specs()); diff != "" {
			t.Errorf("an upgrade with %s changed the Deployments:\n%s", how[0], diff)
		}
	}
}
