package k3s

import (
	"cmp"
	"os"
	"path"
	"strings"
)

// kubeletArgs stop the kubelet from judging by the host's disk. It would evict pods, and remove loaded images that no registry has.
var kubeletArgs = []string{
	"--kubelet-arg=image-gc-high-threshold=100",
	"--kubelet-arg=eviction-hard=nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%",
}

// proxyEnv passes the user's proxy to containerd alone, so that the API server still calls webhooks directly.
func proxyEnv() map[string]string {
	env := map[string]string{}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		if value := cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name))); value != "" {
			env["CONTAINERD_"+name] = value
		}
	}
	return env
}

// mirrored returns the name under which Testcontainers looks for an image, given its prefix for Docker Hub.
func mirrored(image, prefix string) string {
	host, _, nested := strings.Cut(image, "/")
	if prefix == "" || nested && (strings.ContainsAny(host, ".:") || host == "localhost") {
		return image
	}
	return path.Join(prefix, image)
}
