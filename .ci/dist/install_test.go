//go:build unix

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

var tryInstalls = flag.Bool("install", false, "install the last commit in each way, which takes minutes and downloads what go mod tidy reads")

// shell runs a script in dir, with its arguments as $1 and so on, and returns all that it prints.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-euc", script, "sh"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestInstalledProgramNeedsNoCheckout(t *testing.T) {
	if !*tryInstalls {
		t.Skip("\"make test-install\" runs this test")
	}
	bin := filepath.Join(t.TempDir(), "my programs")
	shell(t, t.TempDir(), `
		git clone --quiet "file://$1" checkout && cd checkout
		GOBIN="$2/make" make install VERSION=v9.9.9
		GOBIN="$2/go" go install ./cmd/apphost
		make dist VERSION=v9.9.9 PLATFORMS="$3/$4"
		(cd dist && { sha256sum -c checksums.txt || shasum -a 256 -c checksums.txt; })
		mkdir "$2/unpacked" "$2/dist" && tar -xzf "dist/apphost_v9.9.9_$3_$4.tar.gz" -C "$2/unpacked"
		for module in Go k8s.io/kubernetes helm.sh/helm/v3; do grep -q "^==== $module: LICENSE" "$2/unpacked/THIRD-PARTY-NOTICES.txt"; done
		ln -s "$2/unpacked/apphost" "$2/dist"
		cd .. && rm -rf checkout`, testenv.Root(t), bin, runtime.GOOS, runtime.GOARCH)

	// Go's cache stays, while ours starts empty.
	t.Setenv("GOCACHE", strings.TrimSpace(shell(t, ".", "go env GOCACHE")))
	t.Setenv("APPHOST_CONTROL_PLANE", "")
	// A program of another release is passed over.
	shell(t, bin, "cp go/apphost go/apphost-control-plane")
	t.Cleanup(func() { _ = exec.Command("docker", "rm", "--force", "--volumes", cluster+"-control-plane").Run() })
	for way, prebuilt := range map[string]bool{"make": true, "dist": true, "go": false} {
		t.Run(way, func(t *testing.T) {
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			t.Setenv("PATH", filepath.Join(bin, way)+":"+os.Getenv("PATH"))
			if prebuilt {
				testenv.Contains(t, shell(t, ".", "apphost version"), "v9.9.9")
			}
			clone := project(t)
			out := shell(t, clone, `apphost run -- sh -ec '
				kubectl version && kubectl apply -f examples && kubectl wait --for=condition=Ready --timeout=3m greeting/hello'`)
			testenv.Contains(t, out, "condition met", "Server Version: v1.")
			if prebuilt && strings.Contains(out, "has to be compiled") {
				t.Errorf("the prebuilt control plane was not used:\n%s", out)
			}
			testenv.Contains(t, shell(t, clone, "apphost publish && cat apphost-output/kind/Chart.yaml"), "name: greeter")
			if changed := shell(t, clone, "(cd apphost && go mod tidy -diff) && git status --porcelain"); changed != "" {
				t.Errorf("the project has changed:\n%s", changed)
			}
			t.Run("deploy", func(t *testing.T) { deploy(t, clone) })
		})
	}
}

// project makes the quickstart somebody else's module, with an AppHost from init. It returns
// a clone, which lacks whatever init wrote that git would not carry to another machine.
func project(t *testing.T) string {
	dir := t.TempDir()
	files := shell(t, dir, `
		mkdir greeter && git -C "$1" archive HEAD:samples/quickstart | tar -x -C greeter
		cd greeter && rm -r apphost && cp "$1"/samples/go.mod "$1"/samples/go.sum .
		go mod edit -module example.com/greeter -droprequire "$2" -dropreplace "$2"
		for file in $(grep -rl "$2" .); do sed -i.old "s|$2/samples/quickstart|example.com/greeter|" "$file" && rm "$file.old"; done
		apphost init >/dev/null 2>&1
		git init --quiet && git add --all && git -c user.name=test -c user.email=test@example.com commit --quiet -m "Add an AppHost"
		cd .. && git clone --quiet greeter "my clone" && rm -rf greeter
		git -C "my clone" ls-files apphost`, testenv.Root(t), declare.Module)
	if files != "apphost/.gitignore\napphost/go.mod\napphost/go.sum\napphost/main.go\n" {
		t.Errorf("init left these to commit:\n%s", files)
	}
	return filepath.Join(dir, "my clone")
}

// cluster is named, so that the deploys share it and the test can remove it.
const cluster = "operatorhost-install-test"

func deploy(t *testing.T, dir string) {
	testenv.RequireContainers(t)
	out := shell(t, dir, `
		sed -i.old "s/kind.AddCluster(app, \"kind\"/&, kind.WithName(\"$1\")/" apphost/main.go
		apphost deploy && apphost destroy --yes`, cluster)
	testenv.Contains(t, out, "Deployed revision 1", cluster)
}
