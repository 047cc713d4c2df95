package publish_test

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

var pusher = remote.WithAuth(&authn.Basic{Username: "pusher", Password: "right"})

// imageRegistry admits only pusher, and counts writes.
func imageRegistry(t *testing.T) (address string, writes *atomic.Int32) {
	handler, writes := registry.New(registry.Logger(log.New(io.Discard, "", 0))), new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "pusher" || password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), writes
}

func imageFiles(t *testing.T, img v1.Image) map[string][]byte {
	files, flat := map[string][]byte{}, mutate.Extract(img)
	defer flat.Close()
	for entries := tar.NewReader(flat); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(t, err)
		files[header.Name] = must(io.ReadAll(entries))(t)
	}
}

func TestDeployThroughARegistry(t *testing.T) {
	s := newSerialSite(t, "pushed")
	address, writes := imageRegistry(t)
	s.addNode("amd64")
	s.addNode("arm64")
	_, err := s.deploy()
	fails(t, err, "several architectures", "--registry")

	flags := publish.DeploySettings{Registry: address + "/team"}
	_, err = s.deployWith(flags)
	fails(t, err, "docker login "+address)
	s.untouched()

	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	check(t, os.WriteFile(filepath.Join(dir, "config.json"), fmt.Appendf(nil, `{"auths":{%q:{"username":"pusher","password":"right"}}}`, address), 0o600))
	planned := s.dryRun(flags)
	equal(t, "writes of a dry run", writes.Load(), 0)
	pushed := must(s.deployWith(flags))(t).Images["pushed"]
	mentions(t, pushed, address+"/team/pushed:", "@sha256:")
	mentions(t, diffs(planned), pushed)
	manager := s.manager()
	equal(t, "the image, its variable and the policy", []string{manager.Image, manager.Env[0].Value, string(manager.ImagePullPolicy)}, []string{pushed, pushed, "IfNotPresent"})
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		img := must(remote.Image(must(name.ParseReference(pushed))(t), pusher, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch})))(t)
		equal(t, "the program's machine", must(elf.NewFile(bytes.NewReader(imageFiles(t, img)["manager"])))(t).Machine, machine)
	}

	kubeconfig, contextName := testenv.Kubeconfig(t)
	s.op.Publish[0].Environment = s.declare(environments.New("test", environments.NewKubeconfig(
		environments.WithKubeconfig(kubeconfig), environments.WithContext(contextName), environments.WithRegistry(flags.Registry))))
	equal(t, "the image of another build", must(s.deploy())(t).Images["pushed"], pushed)
}

func TestImageOptions(t *testing.T) {
	address, _ := imageRegistry(t)
	base := must(random.Image(64, 1))(t)
	config := must(base.ConfigFile())(t)
	config.OS, config.Architecture, config.Config = "linux", runtime.GOARCH, v1.Config{Env: []string{"FROM=base"}, Cmd: []string{"sh"}}
	base = must(mutate.ConfigFile(base, config))(t)
	check(t, remote.Write(must(name.ParseReference(address+"/base:1"))(t), base, pusher))

	s := newSite(t, "based", publish.WithBaseImage(address+"/base:1"), publish.WithPlatforms("linux/"+runtime.GOARCH),
		publish.WithImageWorkDir("/service"), publish.WithImageFiles("my files", "chart/crd"), publish.WithImageFiles("go.mod", "/etc/module"))
	s.cluster.Registry = &environments.Registry{Prefix: address, Credentials: func(context.Context) (environments.RegistryCredentials, error) {
		return environments.RegistryCredentials{Username: "pusher", Password: "right"}, nil
	}}
	_, err := s.deploy()
	fails(t, err, "WithImageFiles", "my files")
	check(t, os.MkdirAll(filepath.Join(s.op.Source.Dir, "my files", "deep"), 0o755))
	s.edit(s.op, "my files/deep/a.yaml", "text")

	img := must(remote.Image(must(name.ParseReference(must(s.deploy())(t).Images["based"]))(t), pusher))(t)
	files := imageFiles(t, img)
	equal(t, "the extra file", string(files["service/chart/crd/deep/a.yaml"]), "text")
	mentions(t, string(files["etc/module"]), "module operator")
	equal(t, "the first layer", must(img.Manifest())(t).Layers[0].Digest, must(base.Manifest())(t).Layers[0].Digest)
	equal(t, "the configuration", must(img.ConfigFile())(t).Config, v1.Config{Env: []string{"FROM=base"}, Entrypoint: []string{"/manager"}, User: "65532:65532", WorkingDir: "/service"})

	s.op.Publish[0].Image.Archs = []string{"s390x"}
	_, err = s.deploy()
	fails(t, err, "base image", "it is for linux/"+runtime.GOARCH)
}

func TestPrebuiltImage(t *testing.T) {
	s := newSite(t, "prebuilt", publish.WithPrebuiltImage("registry.test/prebuilt:1.10"))
	s.cluster.LoadImage = nil
	s.edit(s.op, "main.go", "not Go")
	must(s.deploy())(t)
	equal(t, "the AppHost's image", s.manager().Image, "registry.test/prebuilt:1.10")
	must(s.deployWith(publish.DeploySettings{Images: []string{"registry.test:5000/other"}}))(t)
	equal(t, "the flag's image, and its variable", []string{s.manager().Image, s.manager().Env[0].Value}, []string{"registry.test:5000/other", "registry.test:5000/other"})
}

func TestImageOptionMistakes(t *testing.T) {
	for want, options := range map[string][]publish.Option{
		"choose among":   {publish.WithPlatforms("windows/amd64")},
		"not an image":   {publish.WithBaseImage("")},
		"conflicts with": {publish.WithBaseImage("debian"), publish.WithPrebuiltImage("registry.test/op")},
		"absolute path":  {publish.WithImageWorkDir("service")},
		"name both":      {publish.WithImageFiles("chart", "")},
	} {
		var p model.PublishOptions
		for _, option := range options {
			option(&p)
		}
		fails(t, errors.Join(p.Mistakes...), want)
	}
}
