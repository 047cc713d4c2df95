package image

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
)

func TestAPushToAMissingRepositorySaysToCreateIt(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	standIn := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/v2/" {
			out.WriteHeader(http.StatusNotFound)
			fmt.Fprint(out, `{"errors": [{"code": "NAME_UNKNOWN"}]}`)
		}
	}))
	defer standIn.Close()
	err := Access{}.Push(t.Context(), &Image{Tag: "v1", Platforms: []v1.Image{empty.Image}}, standIn.Listener.Addr().String()+"/team/op")
	if err == nil || !strings.Contains(err.Error(), "create the repository team/op") {
		t.Errorf("got %v", err)
	}
}
