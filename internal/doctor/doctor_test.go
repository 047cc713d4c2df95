package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func expect(t *testing.T, f Finding, status Status, text string) {
	t.Helper()
	if f.Status != status || !strings.Contains(f.Detail+f.Next, text) || (f.Next == "") != (status == OK) {
		t.Errorf("got %+v, want %s with %q", f, status, text)
	}
}

func TestOnlyGoAndTheCacheAreNeeded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-ins are shell scripts, and XDG_CACHE_HOME moves the cache only on Linux")
	}
	bin, cache := t.TempDir(), t.TempDir()
	for name, value := range map[string]string{"PATH": bin, "XDG_CACHE_HOME": cache, "APPHOST_CONTROL_PLANE": "", "KIND_EXPERIMENTAL_PROVIDER": ""} {
		t.Setenv(name, value)
	}
	bare := Machine(t.Context())
	expect(t, bare[0], Failed, "not on PATH")
	expect(t, bare[1], OK, cache)
	expect(t, bare[2], Note, "not built yet")
	expect(t, bare[3], Note, "no container engine")
	expect(t, bare[4], Note, "--debug")
	if left, _ := os.ReadDir(cache); len(left) > 0 {
		t.Errorf("the checks left %v", left)
	}

	for version, status := range map[string]Status{"go1.25.9": Failed, "go1.26.0": OK, "go1.27rc1 X:none": OK} {
		write(t, bin, "go", "#!/bin/sh\necho "+version)
		expect(t, checkGo(t.Context()), status, version)
	}
	write(t, bin, "podman", "#!/bin/sh\nexit 1")
	expect(t, checkEngine(t.Context()), Note, "podman is installed but does not answer")
	expect(t, checkCache(filepath.Join(write(t, cache, "file", ""), "below")), Failed, "cannot be written")
}

func TestInotifyLimits(t *testing.T) {
	dir := t.TempDir()
	if found := checkInotify(dir); found != nil {
		t.Errorf("with no limits, got %v", found)
	}
	write(t, dir, "max_user_watches", "100\n")
	write(t, dir, "max_user_instances", "128\n")
	found := checkInotify(dir)
	expect(t, found[0], Note, "sysctl fs.inotify.max_user_watches=")
	expect(t, found[1], OK, "128")
}

func TestInClusterConfigMattersOnlyWithNoAlternative(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.go", "package a\nvar c, _ = rest.InClusterConfig()")
	expect(t, inClusterCode([]string{dir})[0], Note, "a.go:2")
	write(t, dir, "b.go", "package a\nvar d, _ = clientcmd.BuildConfigFromFlags(m, k)")
	if found := inClusterCode([]string{dir}); found != nil {
		t.Errorf("got %v", found)
	}
}

func TestAPodsFileMattersOnlyWithNoFallback(t *testing.T) {
	const read = `data, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")`
	for code, notes := range map[string]int{
		"func a() (string, error) { " + read + "; return string(data), err }":                          1,
		"func a() string { " + read + "; if err != nil { return `mine` }; return string(data) }":       0,
		"func a() (string, error) { " + read + "; return string(data) + os.Getenv(`NAMESPACE`), err }": 0,
	} {
		dir := t.TempDir()
		write(t, dir, "a.go", "package a\n"+code)
		if found := inClusterCode([]string{dir}); len(found) != notes {
			t.Errorf("%s gave %v", code, found)
		}
	}
}
