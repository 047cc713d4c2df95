package aks_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/aks"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
	"github.com/operatorhost/operatorhost/publish"
)

// world is all that is real once provisioning is over: an API server that takes only tokens, as one with Entra ID does, and a registry.
type world struct {
	admin       *rest.Config
	client      *kubernetes.Clientset
	kubeconfig  []byte
	loginServer string
	pushes      atomic.Int32
}

func newWorld(t *testing.T) *world {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	for _, name := range []string{"AZURE_RESOURCE_GROUP", "AZURE_DEFAULTS_GROUP", "AZURE_DEFAULTS_LOCATION"} {
		t.Setenv(name, "")
	}
	t.Setenv("AZURE_SUBSCRIPTION_ID", "sub")
	t.Setenv("AZURE_LOCATION", "northpole")
	cluster, err := embedded.AddCluster(testenv.Host{}, "aks", embedded.WithSimulatedNodes()).Provider().Connect(t.Context(), environments.Request{Name: "aks"})
	testenv.Must(t, err)
	t.Cleanup(func() { _ = cluster.Close(context.Background()) })
	w := &world{}
	w.admin, err = cluster.RESTConfig()
	testenv.Must(t, err)
	w.client = kubernetes.NewForConfigOrDie(w.admin)
	_, err = w.client.CoreV1().ServiceAccounts("default").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "user"}}, metav1.CreateOptions{})
	testenv.Must(t, err)
	_, err = w.client.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "user"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "default", Name: "user"}},
	}, metav1.CreateOptions{})
	testenv.Must(t, err)
	config := cluster.Kubeconfig.DeepCopy()
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{Command: "kubelogin-is-not-installed", APIVersion: "client.authentication.k8s.io/v1beta1"}}
	}
	w.kubeconfig, err = clientcmd.Write(*config)
	testenv.Must(t, err)

	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		switch user, password, _ := req.BasicAuth(); {
		case req.URL.Path == "/oauth2/exchange" && req.FormValue("grant_type") == "access_token" && req.FormValue("access_token") == "entra" && req.FormValue("service") == req.Host:
			fmt.Fprint(out, `{"refresh_token":"refresh"}`)
		case user != "00000000-0000-0000-0000-000000000000" || password != "refresh":
			out.Header().Set("WWW-Authenticate", `Basic realm="acr"`)
			out.WriteHeader(http.StatusUnauthorized)
		default:
			if req.Method == http.MethodPut && strings.Contains(req.URL.Path, "/manifests/") {
				w.pushes.Add(1)
			}
			images.ServeHTTP(out, req)
		}
	}))
	t.Cleanup(server.Close)
	w.loginServer = strings.TrimPrefix(server.URL, "http://")
	return w
}

// credential is a fake, whose tokens for the cluster are real and claim to expire soon.
type credential struct {
	*world
	asked atomic.Int32
	err   error
}

func (c *credential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	c.asked.Add(1)
	if c.err != nil || !strings.HasPrefix(options.Scopes[0], "6dae42f8") {
		return azcore.AccessToken{Token: "entra", ExpiresOn: time.Now().Add(time.Hour)}, c.err
	}
	issued, err := c.client.CoreV1().ServiceAccounts("default").CreateToken(ctx, "user", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	return azcore.AccessToken{Token: issued.Status.Token, ExpiresOn: time.Now().Add(400 * time.Millisecond)}, err
}

// host is an AppHost with one operator, and a subscription of its own.
type host struct {
	*azure
	app        *apphost.App
	env        *environments.Environment
	operator   *apphost.Operator
	project    *widget.Project
	credential *credential
	output     *testenv.Output
}

func (w *world) host(t *testing.T, opts ...aks.Option) *host {
	h := &host{azure: newAzure(t, w.kubeconfig, w.loginServer), project: widget.New(t), credential: &credential{world: w}, output: &testenv.Output{}}
	h.app = apphost.New().WithDir(h.project.Dir).WithCommands(func(root *cobra.Command) {
		root.SetIn(strings.NewReader(""))
		root.SetOut(h.output)
		root.SetErr(h.output)
	})
	options := arm.ClientOptions{ClientOptions: policy.ClientOptions{Transport: h.azure, Retry: policy.RetryOptions{RetryDelay: time.Millisecond}}}
	h.env = aks.AddEnvironment(h.app, "aks", append(opts, aks.WithCredential(h.credential), aks.WithClientOptions(options))...)
	h.operator = h.app.AddOperator("widget", ".").PublishAsKubernetesOperator(h.env, publish.WithPlatforms("linux/amd64"))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(h.output)
		}
	})
	return h
}

func (h *host) execute(line string) error { return h.app.Execute(h.t.Context(), strings.Fields(line)) }

// does runs a command and checks what it wrote to Azure.
func (h *host) does(line, writes string) {
	h.t.Helper()
	testenv.Must(h.t, h.execute(line))
	if got := h.wrote(); got != writes {
		h.t.Errorf("%q wrote %q, want %q", line, got, writes)
	}
}

// provision does what a deploy asks of the provider, and no more.
func (h *host) provision(ctx context.Context) error {
	cluster, err := h.env.Provider().Connect(ctx, environments.Request{
		Name: "aks", Dir: h.project.Dir, Purpose: environments.ForDeploy, DeployTarget: true, Confirm: func(string) error { return nil },
		Workloads: []environments.Workload{{Name: "widget", Namespace: "ns", ServiceAccount: "widget"}},
	})
	if err != nil {
		return err
	}
	return cluster.Close(ctx)
}
