package aks_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	acr "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/aks"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// namesake is a deploy's request from a project whose AppHost has the same module path as all others.
func namesake(t *testing.T, crd string, modules ...string) environments.Request {
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module operator-apphost\n"), 0o644))
	return environments.Request{
		Name: "aks", Dir: dir, Modules: modules, CRDs: []string{crd},
		Purpose: environments.ForDeploy, DeployTarget: true, Confirm: func(string) error { return nil },
	}
}

func (h *host) connect(req environments.Request) error {
	cluster, err := h.env.Provider().Connect(h.t.Context(), req)
	if err != nil {
		return err
	}
	return cluster.Close(h.t.Context())
}

func (h *host) deprovision(req environments.Request) error {
	_, err := h.env.Provider().(environments.Provisioner).Deprovision(h.t.Context(), req)
	return err
}

func (h *host) wroteOnly(want string) {
	h.t.Helper()
	if got := h.wrote(); got != want {
		h.t.Errorf("it wrote %q, want %q", got, want)
	}
}

func namesakes(t *testing.T, w *world) {
	h := w.host(t)
	first, second := namesake(t, "as.first.test", "example.com/first"), namesake(t, "bs.second.test", "example.com/second")
	testenv.Must(t, h.connect(first))
	h.wrote()
	testenv.ErrorContains(t, h.connect(second), "belongs to another project", "go.mod")
	testenv.ErrorContains(t, h.deprovision(second), "belongs to another project")
	testenv.Must(t, h.connect(namesake(t, "as.first.test", "example.com/added", "example.com/first/v2")))
	h.wroteOnly("")

	// This is what a release that had only the owner's tag leaves.
	for _, c := range h.clusters {
		delete(c.Tags, "operatorhost-project-v1")
	}
	for _, r := range h.registries {
		delete(r.Tags, "operatorhost-project-v1")
	}
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "as.first.test"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "first.test", Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "A", Plural: "as"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	}
	helmmark.Release{Name: "operator", Namespace: "operator-system"}.Mark(crd)
	crds := clientset.NewForConfigOrDie(w.admin).ApiextensionsV1().CustomResourceDefinitions()
	_, err := crds.Create(t.Context(), crd, metav1.CreateOptions{})
	testenv.Must(t, err)
	testenv.ErrorContains(t, h.connect(second), "first.test", "belongs to another project")
	testenv.ErrorContains(t, h.deprovision(second), "does not say which project", "az tag update")
	h.wroteOnly("")
	testenv.Must(t, h.connect(first))
	h.wroteOnly("Tags.BeginUpdateAtScope")
	testenv.ErrorContains(t, h.deprovision(second), "belongs to another project")
	testenv.Must(t, h.deprovision(first))
	h.wroteOnly("ManagedClusters.BeginDelete Registries.BeginDelete ResourceGroups.BeginDelete")
}

func freshSubscription(t *testing.T, w *world) {
	h := w.host(t, aks.WithResourceGroup(strings.Repeat("g", 90)))
	h.unregistered["Microsoft.ContainerRegistry"] = true
	h.faults["ProvidersClient.Register"] = []fault{{http.StatusForbidden, "AuthorizationFailed"}}
	testenv.ErrorContains(t, h.provision(t.Context()), "az provider register --namespace Microsoft.ContainerRegistry")
	h.wroteOnly("")
	testenv.Must(t, h.provision(t.Context()))
	if len(h.unregistered) > 0 {
		t.Error("the provider was not registered")
	}
	for _, c := range h.clusters {
		if name := c.Properties.NodeResourceGroup; name == nil || len(*name) > 80 {
			t.Error("Azure would refuse the name of the nodes' group")
		}
	}
}

func repositoryPermissions(t *testing.T, w *world) {
	h := w.host(t, aks.PublishAsExisting("prod", "theirs"), aks.WithExistingRegistry("shared1", "elsewhere"))
	h.addExisting()
	h.registries["elsewhere/shared1"], h.assignmentMode = acr.Registry{}, "AbacRepositoryPermissions"
	for _, writes := range []string{"RoleAssignments.Create", ""} {
		testenv.Must(t, h.provision(t.Context()))
		h.wroteOnly(writes)
	}
	for _, a := range h.assignments {
		testenv.Contains(t, *a.Properties.RoleDefinitionID, "b93aa761-3e63-49ed-ac28-beffa264f7ac")
	}
	h.does("destroy --deprovision --yes", "RoleAssignments.Delete")
}
