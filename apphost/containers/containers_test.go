package containers_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/apphost"
	"github.com/operatorhost/operatorhost/apphost/apphosttest"
	"github.com/operatorhost/operatorhost/apphost/containers"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// image has busybox. Tests pull nothing, so it must be on this machine.
var image = os.Getenv("APPHOST_TEST_BUSYBOX_IMAGE")

func running(t *testing.T) string {
	out, err := exec.Command("docker", "ps", "--all", "--filter", "label=dev.operatorhost.apphost", "--format", "{{.Ports}}").Output()
	testenv.Must(t, err)
	return string(out)
}

func TestContainersReachEachOtherAndAreRemoved(t *testing.T) {
	testenv.RequireContainers(t)
	if image == "" {
		t.Skip("APPHOST_TEST_BUSYBOX_IMAGE does not name an image on this machine")
	}
	testenv.Must(t, exec.Command("docker", "image", "inspect", image).Run())
	t.Run("run", func(t *testing.T) {
		app := apphost.New()
		web := containers.AddContainer(app, "web", image).
			WithArgs("sh", "-c", `mkdir /www && echo "$MOTTO" >/www/index.html && exec busybox httpd -f -p 80 -h /www`).
			WithEnv("MOTTO", "from a container").WithEndpoint(apphost.EndpointSpec{Port: 80}).WithHTTPHealthCheck("/")
		fetch := containers.AddContainer(app, "fetch", image).WithArgs("sh", "-c", `busybox wget -Y off -qO- "$WEB_HTTP"`).WithReference(web).WaitFor(web)
		app.AddExecutable("after", "true").WaitForCompletion(fetch)
		host := apphosttest.Start(t, app)
		testenv.Contains(t, host.Logs("fetch"), "from a container")

		host.Restart("web")
		resp, err := http.Get(host.Endpoint("web", "http"))
		testenv.Must(t, err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		testenv.Contains(t, string(body), "from a container")
		if ports := running(t); !strings.HasPrefix(ports, "127.0.0.1:") || strings.Count(ports, "->") != 1 {
			t.Errorf("published: %q", ports)
		}
	})
	if left := running(t); left != "" {
		t.Errorf("left behind: %q", left)
	}
}
