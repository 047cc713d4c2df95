package environments

import (
	"testing"

	"k8s.io/client-go/tools/clientcmd"
)

func TestKnownLocal(t *testing.T) {
	const minikube = "extensions: [{name: cluster_info, extension: {provider: minikube.sigs.k8s.io}}]"
	for _, tt := range []struct {
		context, server, extra string
		want                   bool
	}{
		{"kind-dev", "https://127.0.0.1:40000", "", true},
		{"kind-dev", "https://[::1]:40000", "", true},
		{"k3d-dev", "https://0.0.0.0:40000", "", true},
		{"minikube", "https://192.168.49.2:8443", "", true},
		{"my-profile", "https://192.168.58.2:8443", minikube, true},
		{"docker-desktop", "https://kubernetes.docker.internal:6443", "", true},
		{"rancher-desktop", "https://127.0.0.1:6443", "", true},
		{"orbstack", "https://k8s.orb.local:26443", "", true},
		{"colima-work", "https://192.168.106.2:6443", "", true},
		{"prod", "https://127.0.0.1:6443", "", false},
		{"kindred", "https://127.0.0.1:6443", "", false},
		{"kind-prod", "https://10.1.2.3:6443", "", false},
		{"kind-prod", "https://localhost.example.com", "", false},
		{"kind-dev", "https://127.0.0.1:40000", "proxy-url: 'socks5://localhost:1080'", false},
		{"minikube", "https://203.0.113.7:8443", "", false},
	} {
		config, err := clientcmd.Load([]byte("clusters: [{name: c, cluster: {server: '" + tt.server + "', " + tt.extra + "}}]"))
		if err != nil {
			t.Fatal(err)
		}
		if got := knownLocal(tt.context, config.Clusters["c"]); got != tt.want {
			t.Errorf("%+v: got %v", tt, got)
		}
	}
}
