package aks_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	acr "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry"
	acs "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	res "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/environments/aks"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/runmode"
)

var creations = []string{
	"ResourceGroups.CreateOrUpdate", "ManagedClusters.BeginCreateOrUpdate", "Registries.BeginCreate", "RoleAssignments.Create",
	"UserAssignedIdentities.CreateOrUpdate", "FederatedIdentityCredentials.CreateOrUpdate",
}

func (h *host) addExisting() {
	h.groups["theirs"] = res.ResourceGroup{Location: new("northpole")}
	h.clusters["theirs/prod"] = ready(acs.ManagedCluster{Location: new("northpole")})
}

func TestAKS(t *testing.T) {
	testenv.SkipIfShort(t, "a cluster")
	w := newWorld(t)
	for name, test := range map[string]func(*testing.T, *world){
		"from nothing to deployed and back": lifecycle, "a failure at each step": failures, "interruptions": interruptions,
		"existing resources": existing, "a run": run, "no credentials unless needed": offline, "advice": advice,
		"projects of one name": namesakes, "a fresh subscription": freshSubscription, "repository permissions": repositoryPermissions,
	} {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func lifecycle(t *testing.T, w *world) {
	h := w.host(t, aks.WithWorkloadIdentity("widget"), aks.WithResourceGroup("mine"), aks.WithNodeSize("Standard_B2s"), aks.WithNodeCount(3))
	h.does("deploy --dry-run", "")
	testenv.Contains(t, h.output.String(), `In the cloud: Create the resource group "mine" in northpole`, "3 Standard_B2s node(s)", "AcrPull", "Federate")
	testenv.ErrorContains(t, h.execute("deploy"), "--yes")
	if h.wrote() != "" {
		t.Fatal("it provisioned without asking")
	}

	h.faults["RoleAssignmentsClient.Create"] = slices.Repeat([]fault{{http.StatusBadRequest, "PrincipalNotFound"}}, 5)
	h.faults["RegistriesClient.BeginCreate"] = slices.Repeat([]fault{{http.StatusTooManyRequests, "TooManyRequests"}}, 2)
	h.does("deploy --yes", strings.Join(creations, " "))
	d, err := w.client.AppsV1().Deployments(h.project.Namespace).Get(t.Context(), "controller", metav1.GetOptions{})
	testenv.Must(t, err)
	account, err := w.client.CoreV1().ServiceAccounts(h.project.Namespace).Get(t.Context(), "widget", metav1.GetOptions{})
	testenv.Must(t, err)
	if pod := d.Spec.Template; !strings.HasPrefix(pod.Spec.Containers[0].Image, w.loginServer+"/widget") || w.pushes.Load() == 0 || h.unseenAssignment >= 0 ||
		pod.Labels["azure.workload.identity/use"] != "true" || account.Annotations["azure.workload.identity/client-id"] != "client-id" {
		t.Errorf("the pod is %v, and its account %v", pod, account)
	}
	for _, federation := range h.federations {
		testenv.Contains(t, *federation.Properties.Subject, "system:serviceaccount:"+h.project.Namespace+":widget")
	}

	h.does("deploy", "")
	if again, err := w.client.AppsV1().Deployments(d.Namespace).Get(t.Context(), d.Name, metav1.GetOptions{}); err != nil || again.Generation != d.Generation {
		t.Errorf("a second deploy changed the Deployment: %v", err)
	}
	h.does("destroy --yes", "")

	h.registries["mine/theirs"] = acr.Registry{}
	testenv.ErrorContains(t, h.execute("destroy --deprovision"), "--yes")
	h.does("destroy --deprovision --yes", "ManagedClusters.BeginDelete Registries.BeginDelete UserAssignedIdentities.Delete")
	testenv.Contains(t, h.output.String(), `"mine" stays, as it also holds theirs`)
	delete(h.registries, "mine/theirs")
	h.does("destroy --deprovision --yes --json", "ResourceGroups.BeginDelete")
	testenv.Contains(t, h.output.String(), `"stranded": [],`+"\n"+`  "deprovisioned": [`+"\n")
	h.does("destroy --deprovision", "")
}

func failures(t *testing.T, w *world) {
	for i, call := range creations {
		h := w.host(t, aks.WithWorkloadIdentity("widget"))
		h.faults[strings.Replace(call, ".", "Client.", 1)] = []fault{{http.StatusForbidden, "AuthorizationFailed"}}
		testenv.ErrorContains(t, h.provision(t.Context()), "403 AuthorizationFailed: as Azure puts it", "ask for the role")
		h.wrote()
		testenv.Must(t, h.provision(t.Context()))
		if got, want := h.wrote(), strings.Join(creations[i:], " "); got != want {
			t.Errorf("after a failure of %s it wrote %q, want %q", call, got, want)
		}
	}
}

func interruptions(t *testing.T, w *world) {
	h := w.host(t, aks.WithResourceGroup("mine"), aks.WithClusterName("c"))
	ctx, cancel := context.WithCancel(t.Context())
	h.interrupt = cancel
	testenv.ErrorContains(t, h.provision(ctx), "canceled")
	h.interrupt, _ = nil, h.wrote()
	testenv.Must(t, h.provision(t.Context()))
	if got := h.wrote(); got != "Registries.BeginCreate RoleAssignments.Create" {
		t.Errorf("resuming wrote %q", got)
	}

	h.clusters["mine/c"].Properties.ProvisioningState = new("Failed")
	testenv.Must(t, h.provision(t.Context()))
	testenv.Contains(t, h.wrote(), "ManagedClusters.BeginCreateOrUpdate")
}

func existing(t *testing.T, w *world) {
	h := w.host(t, aks.WithResourceGroup("theirs"), aks.WithClusterName("prod"))
	h.addExisting()
	testenv.ErrorContains(t, h.execute("deploy --yes"), "not made by this AppHost", "aks.AsExisting")

	h = w.host(t, aks.AsExisting("prod", "theirs"), aks.WithWorkloadIdentity("widget"))
	testenv.ErrorContains(t, h.execute("deploy --yes"), `there is no AKS cluster "prod"`)
	h.addExisting()
	testenv.ErrorContains(t, h.execute("deploy --yes"), "--enable-workload-identity")
	if h.wrote() != "" {
		t.Error("it wrote before it refused")
	}

	h = w.host(t, aks.PublishAsExisting("prod", "theirs"), aks.WithExistingRegistry("shared1", "elsewhere"))
	h.addExisting()
	h.registries["elsewhere/shared1"] = acr.Registry{}
	h.does("deploy --yes", "RoleAssignments.Create")
	h.does("destroy --deprovision --yes", "RoleAssignments.Delete")
}

func run(t *testing.T, w *world) {
	h := w.host(t, aks.RunAsExisting("prod", "theirs"))
	h.addExisting()
	h.operator.RunWithKubernetes(h.env, runmode.WithSeed("seed.yaml"))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- h.app.Execute(ctx, []string{"run"}) }()
	h.output.Await(t, "Press Ctrl-C")
	h.project.In(w.admin).AwaitSeen("seeded", "first:3")
	asked := h.credential.asked.Load()
	testenv.Eventually(t, "the token to be refreshed", func() error {
		if h.credential.asked.Load() == asked {
			return errors.New("it has not been")
		}
		return nil
	})
	stop()
	testenv.Must(t, <-done)
	if h.wrote() != "" {
		t.Error("attaching wrote to Azure")
	}

	h = w.host(t, aks.PublishAsExisting("prod", "theirs"))
	h.operator.RunWithKubernetes(h.env)
	testenv.ErrorContains(t, h.execute("run -- true"), "--yes")
	h.does("run --yes -- true", "ResourceGroups.CreateOrUpdate ManagedClusters.BeginCreateOrUpdate")
}

func offline(t *testing.T, w *world) {
	h := w.host(t)
	h.operator.RunWithKubernetes(embedded.AddCluster(h.app, "dev"))
	for _, line := range []string{"publish -o " + t.TempDir(), "run -- true", "clean"} {
		h.does(line, "")
		if h.credential.asked.Load() > 0 || len(h.calls) > 0 {
			t.Fatalf("%q turned to Azure", line)
		}
	}
}

func advice(t *testing.T, w *world) {
	for want, c := range map[string]struct {
		call string
		fault
	}{
		"ask for more quota":   {"ManagedClustersClient.BeginCreateOrUpdate", fault{http.StatusBadRequest, "ErrCode_InsufficientVCPUQuota"}},
		"az provider register": {"RegistriesClient.BeginCreate", fault{http.StatusConflict, "MissingSubscriptionRegistration"}},
		"--namespace NAME":     {"RegistriesClient.BeginCreate", fault{http.StatusConflict, "SubscriptionNotRegistered"}},
		"another aks.WithNode": {"ManagedClustersClient.BeginCreateOrUpdate", fault{http.StatusBadRequest, "BadRequest"}},
		"az account list":      {"ManagedClustersClient.Get", fault{http.StatusNotFound, "SubscriptionNotFound"}},
		"Azure is throttling":  {"ManagedClustersClient.Get", fault{http.StatusTooManyRequests, "TooManyRequests"}},
		"Service Cluster User": {"ManagedClustersClient.ListClusterUserCredentials", fault{http.StatusForbidden, "AuthorizationFailed"}},
	} {
		h := w.host(t)
		h.faults[c.call] = slices.Repeat([]fault{c.fault}, 10)
		testenv.ErrorContains(t, h.provision(t.Context()), want)
	}
	h := w.host(t)
	h.credential.err = errors.New("no account")
	testenv.ErrorContains(t, h.provision(t.Context()), "not signed in", "az login")
	t.Setenv("AZURE_LOCATION", "")
	testenv.ErrorContains(t, w.host(t).provision(t.Context()), "AZURE_LOCATION")
	t.Setenv("AZURE_SUBSCRIPTION_ID", "")
	testenv.ErrorContains(t, w.host(t).provision(t.Context()), "AZURE_SUBSCRIPTION_ID")
	testenv.ErrorContains(t, w.host(t, aks.WithNodeCount(0), aks.RunAsExisting("a", "g"), aks.AsExisting("b", "g/")).execute("publish"),
		"fixture_test.go:", "between 1 and 1000", "conflicts with", `"g/"`)
}
