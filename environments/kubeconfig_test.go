package environments_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	api "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// writeKubeconfig saves, as Notepad would, several contexts for the shared cluster, and makes the file the default.
func writeKubeconfig(t *testing.T, current string) string {
	t.Helper()
	live, dir := testenv.Config(t), filepath.Join(t.TempDir(), "my files")
	stopped := httptest.NewTLSServer(http.NotFoundHandler())
	stopped.Close()
	data, err := clientcmd.Write(api.Config{
		CurrentContext: current,
		Clusters: map[string]*api.Cluster{
			"live":    {Server: live.Host, CertificateAuthority: "ca.crt"},
			"stopped": {Server: stopped.URL},
		},
		AuthInfos: map[string]*api.AuthInfo{
			"admin":      {ClientCertificateData: live.CertData, ClientKeyData: live.KeyData},
			"expired":    {AuthProvider: &api.AuthProviderConfig{Name: "oidc", Config: map[string]string{"id-token": "old"}}},
			"logged-out": {AuthProvider: &api.AuthProviderConfig{Name: "oidc"}},
			"plugin":     {Exec: &api.ExecConfig{APIVersion: "client.authentication.k8s.io/v1", Command: "./no-such-plugin", InteractiveMode: "Never"}},
		},
		Contexts: map[string]*api.Context{
			"kind-dev":   {Cluster: "live", AuthInfo: "admin"},
			"tunnel":     {Cluster: "live", AuthInfo: "admin"},
			"expired":    {Cluster: "live", AuthInfo: "expired"},
			"logged-out": {Cluster: "live", AuthInfo: "logged-out"},
			"plugin":     {Cluster: "live", AuthInfo: "plugin"},
			"stopped":    {Cluster: "stopped", AuthInfo: "admin"},
			"dangling":   {Cluster: "removed", AuthInfo: "admin"},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	data = append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)
	path := filepath.Join(dir, "config")
	for _, err := range []error{os.Mkdir(dir, 0o700), os.WriteFile(path, data, 0o600), os.WriteFile(filepath.Join(dir, "ca.crt"), live.CAData, 0o600)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("KUBECONFIG", path)
	t.Cleanup(func() {
		if after, err := os.ReadFile(path); err != nil || !bytes.Equal(after, data) {
			t.Errorf("the kubeconfig was changed (%v)", err)
		}
	})
	return path
}

func TestKubeconfigConnects(t *testing.T) {
	for _, tt := range []struct {
		name, current, want string
		opts                []environments.Option
		local               bool
	}{
		{"current and local", "kind-dev", "kind-dev", nil, true},
		{"named", "kind-dev", "tunnel", []environments.Option{environments.WithContext("tunnel")}, false},
		{"relative file", "kind-dev", "kind-dev", []environments.Option{environments.WithKubeconfig("config")}, true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Chdir(filepath.Dir(writeKubeconfig(t, tt.current)))
			cluster, err := environments.NewKubeconfig(tt.opts...).Connect(t.Context(), environments.Request{Name: "dev"})
			if err != nil {
				t.Fatal(err)
			}
			config := cluster.Kubeconfig
			if config.CurrentContext != tt.want || cluster.Local != tt.local || cluster.Disposable {
				t.Errorf("got context %q and %+v", config.CurrentContext, cluster)
			}
			if len(config.Contexts) != 1 || len(config.Clusters) != 1 || len(config.AuthInfos) != 1 {
				t.Errorf("other contexts were passed on: %v", config.Contexts)
			}
			if ca := config.Clusters["live"].CertificateAuthority; !filepath.IsAbs(ca) {
				t.Errorf("%s is relative", ca)
			}
		})
	}
}

func TestKubeconfigRefuses(t *testing.T) {
	type options = []environments.Option
	with := environments.WithContext
	for _, tt := range []struct {
		name, current, want string
		opts                options
	}{
		{"unnamed tunnel", "tunnel", "not a known local cluster: name one with environments.WithContext", nil},
		{"no current context", "", "has no current context", nil},
		{"unknown context", "kind-dev", `no context "prod": choose among dangling, expired`, options{with("prod")}},
		{"empty context", "kind-dev", "WithContext was given an empty string", options{with("")}},
		{"two contexts", "kind-dev", `both "tunnel" and "stopped"`, options{with("tunnel"), with("stopped")}},
		{"missing file", "kind-dev", "reading the kubeconfig absent", options{environments.WithKubeconfig("absent")}},
		{"dangling", "kind-dev", "is incomplete", options{with("dangling")}},
		{"stopped", "kind-dev", `cannot reach context "stopped"`, options{with("stopped")}},
		{"expired", "kind-dev", "does not accept your credentials", options{with("expired")}},
		{"logged out", "kind-dev", "log in with kubectl", options{with("logged-out")}},
		{"missing plugin", "kind-dev", "no-such-plugin", options{with("plugin")}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			writeKubeconfig(t, tt.current)
			_, err := environments.NewKubeconfig(tt.opts...).Connect(t.Context(), environments.Request{Name: "dev"})
			if err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}
