package k3s

import "testing"

func TestOnlyImagesOfDockerHubAreMirrored(t *testing.T) {
	for image, want := range map[string]string{
		"rancher/k3s:v1": "mirror.test/hub/rancher/k3s:v1", "k3s:v1.2": "mirror.test/hub/k3s:v1.2", "own.test/k3s": "own.test/k3s",
	} {
		if got := mirrored(image, "mirror.test/hub/"); got != want {
			t.Errorf("%s is pulled as %s", image, got)
		}
	}
}

func TestTheProxyIsForContainerdAlone(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "")
	t.Setenv("https_proxy", "http://proxy.test")
	if env := proxyEnv(); env["CONTAINERD_HTTPS_PROXY"] != "http://proxy.test" || env["HTTPS_PROXY"] != "" {
		t.Errorf("got %v", env)
	}
}
