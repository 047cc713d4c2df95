package helm_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func tinyArchive(t *testing.T) helm.Archive {
	archive, err := helm.Package(helm.Chart{"Chart.yaml": []byte("apiVersion: v2\nname: tiny\nversion: 1.0.0\n")})
	testenv.Must(t, err)
	return archive
}

func TestFetchAfterHelmRepoAdd(t *testing.T) {
	archive := tinyArchive(t)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		switch _, password, _ := req.BasicAuth(); {
		case (password == "pass") != (filepath.Base(filepath.Dir(req.URL.Path)) == "private"):
			out.WriteHeader(http.StatusUnauthorized)
		case filepath.Base(req.URL.Path) == "index.yaml":
			fmt.Fprint(out, "apiVersion: v1\nentries: {tiny: [{apiVersion: v2, name: tiny, version: 1.0.0, urls: [tiny-1.0.0.tgz]}]}")
		default:
			_, _ = out.Write(archive.Data)
		}
	}))
	defer server.Close()
	config := filepath.Join(t.TempDir(), "repositories.yaml")
	added := fmt.Sprintf("repositories: [{name: mine, url: %q, username: me, password: pass}]", server.URL+"/private")
	testenv.Must(t, os.WriteFile(config, []byte(added), 0o600))
	t.Setenv("HELM_REPOSITORY_CONFIG", config)
	t.Setenv("HELM_CACHE_HOME", t.TempDir())
	for _, repository := range []string{server.URL + "/public", server.URL + "/private"} {
		_, err := helm.Fetch(t.Context(), "tiny", repository, "")
		testenv.Must(t, err)
		_, err = helm.Fetch(t.Context(), repository+"/tiny-1.0.0.tgz", "", "")
		testenv.Must(t, err)
	}
}

func TestPushOutlastsAPassingError(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HELM_CONFIG_HOME", t.TempDir())
	charts := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	var failed atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPost && !failed.Swap(true) {
			out.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		charts.ServeHTTP(out, req)
	}))
	defer server.Close()
	_, err := tinyArchive(t).Push(t.Context(), &url.URL{Scheme: "oci", Host: server.Listener.Addr().String(), Path: "/charts"})
	testenv.Must(t, err)
}
