package publish_test

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

// native spares a test the second architecture.
var native = publish.WithPlatforms("linux/" + runtime.GOARCH)

func releasable(t *testing.T, options ...publish.Option) (*host, *model.Operator) {
	testenv.SkipIfShort(t, "a build")
	h := newHost(t)
	return h, h.add("widgets", widgets(t, "widgets"), offline("prod"), options...)
}

// release makes v1.2.3 in the folder "release", unless the settings say otherwise.
func (h *host) release(settings publish.ReleaseSettings) (*publish.ReleaseResult, error) {
	if settings.Version == "" {
		settings.Version = "v1.2.3"
	}
	if settings.Output == "" {
		settings.Output = h.output("release")
	}
	defer h.Progress.Flush(h.t.Context())
	return publish.Release(h.t.Context(), h.Input, settings)
}

func (h *host) released(settings publish.ReleaseSettings) (*publish.ReleaseResult, map[string][]byte) {
	h.t.Helper()
	result := must(h.release(settings))(h.t)
	return result, readFolder(h.t, result.Path)
}

// commitAll commits a project at a fixed time, and returns the commit.
func commitAll(t *testing.T, dir string) string {
	var out []byte
	for _, line := range []string{"init -q", "add -A", "commit -q -m one", "rev-parse HEAD"} {
		out = runGit(t, dir, strings.Fields(line)...)
	}
	return strings.TrimSpace(string(out))
}

func runGit(t *testing.T, dir string, args ...string) []byte {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_COMMITTER_DATE=2026-01-02T03:04:05+01:00")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

// openRegistry admits anybody. It counts writes, and refuses those whose path holds what refuse has.
type openRegistry struct {
	address string
	writes  atomic.Int32
	refuse  atomic.Pointer[string]
}

func newOpenRegistry(t *testing.T) *openRegistry {
	r, handler := &openRegistry{}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodGet && req.Method != http.MethodHead {
			if refused := r.refuse.Load(); refused != nil && strings.Contains(req.URL.Path, *refused) {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			r.writes.Add(1)
		}
		handler.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	r.address = server.Listener.Addr().String()
	return r
}

func (r *openRegistry) has(t *testing.T, reference string) bool {
	_, err := remote.Head(must(name.ParseReference(r.address + "/" + reference))(t))
	return err == nil
}

func TestReleaseToARegistry(t *testing.T) {
	h, op := releasable(t, publish.WithMetadata(publish.Metadata{
		Home: "https://widgets.test", Sources: []string{"https://code.test/widgets"}, Maintainers: []string{"Team, The <team@widgets.test>"},
		Icon: "icon.svg", License: "Apache-2.0", MinKubeVersion: "1.30",
	}))
	h.edit(op, "icon.svg", "<svg/>")
	revision := commitAll(t, op.Source.Dir)
	h.Resources = []*model.Resource{{Name: "api", Kind: model.GoApp, Dir: op.Source.Dir, CacheDir: t.TempDir()}}
	h.Images = []*model.OperandImage{{Name: "agent", Dir: op.Source.Dir, CacheDir: t.TempDir()}, {Name: "unused", Local: "absent"}}
	op.Env = []corev1.EnvVar{{Name: "AGENT", Value: "${apphost:agent.image}"}}
	r := newOpenRegistry(t)
	result, files := h.released(publish.ReleaseSettings{Registry: r.address + "/team", OLM: true})

	equal(t, "the number of images", len(result.Images), 4)
	pinned := map[string]string{}
	for _, img := range result.Images {
		pinned[img.Name] = img.Reference
		tag := r.address + "/team/" + img.Name + ":v1.2.3"
		equal(t, "the pushed image", tag+"@"+must(remote.Head(must(name.ParseReference(tag))(t)))(t).Digest.String(), img.Reference)
	}
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		img := must(remote.Image(must(name.ParseReference(pinned["widgets"]))(t), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch})))(t)
		equal(t, "the program's machine", must(elf.NewFile(bytes.NewReader(imageFiles(t, img)["manager"])))(t).Machine, machine)
		mentions(t, fmt.Sprint(must(img.ConfigFile())(t).Config.Labels), "image.revision:"+revision+" ", "image.created:2026-01-02T02:04:05Z",
			"image.version:v1.2.3", "image.source:https://code.test/widgets", "image.licenses:Apache-2.0")
	}

	chart := must(helm.Fetch(t.Context(), "oci://"+r.address+"/team/charts/widgets", "", "1.2.3"))(t)
	mentions(t, string(chart["Chart.yaml"]), "appVersion: v1.2.3", `kubeVersion: ">=1.30.0-0"`, "home: https://widgets.test", "email: team@widgets.test",
		"data:image/svg+xml;base64,PHN2Zy8+", `artifacthub.io/operator: "true"`, "kind: Gadget", "artifacthub.io/license: Apache-2.0")
	equal(t, "the chart's reference is in the registry", r.has(t, "team/charts/widgets@"+result.Chart.Digest), true)
	for what, all := range map[string]objects{"the chart": render(t, chart, nil), "install.yaml": parse(t, string(files["install.yaml"]))} {
		const pod = "spec.template.spec."
		equal(t, what+": the init container", all.at("Deployment widgets-controller", pod+"initContainers.*.image"), []any{pinned["widgets"]})
		equal(t, what+": the containers", all.at("Deployment widgets-controller", pod+"containers.*.image"), []any{"registry.test/proxy:2", pinned["widgets"]})
		equal(t, what+": the variables", all.at("Deployment widgets-controller", pod+"containers.*.env.*.value"), []any{pinned["widgets"], nil, pinned["agent"]})
		equal(t, what+": the Go app", all.at("Deployment api", pod+"containers.*.image"), []any{pinned["api"]})
	}

	inImage := imageFiles(t, must(remote.Image(must(name.ParseReference(pinned["widgets-bundle"]))(t)))(t))
	const csv = "manifests/widgets.clusterserviceversion.yaml"
	equal(t, "the bundle's image", string(inImage[csv]), string(files["olm/"+csv]))
	mentions(t, string(files["catalog/widgets/catalog.yaml"]), pinned["widgets-bundle"], pinned["widgets"], pinned["agent"], pinned["api"])

	var bom cdx.BOM
	check(t, cdx.NewBOMDecoder(bytes.NewReader(files["sbom/widgets.cdx.json"]), cdx.BOMFileFormatJSON).Decode(&bom))
	equal(t, "the SBOM's subject", bom.Metadata.Component.Version, result.Images[0].Digest)
	equal(t, "the SBOM's components", []string{(*bom.Components)[0].Name, (*bom.Components)[1].Name}, []string{"operator", "stdlib"})
	mentions(t, string(files["api.md"]), "## Gadget (widgets.test/v1)", "| `size` | integer |  | &lt;no value&gt; means one Maximum: 2147483647. |")

	var index publish.ReleaseResult
	check(t, json.Unmarshal(files["release.json"], &index))
	equal(t, "release.json", index.Index, result.Index)
	for file, data := range files {
		if file != "checksums.txt" && file != ".apphost-release" {
			mentions(t, string(files["checksums.txt"]), fmt.Sprintf("%x  %s\n", sha256.Sum256(data), file))
		}
	}
}

func TestReleasesOfOneCommitHaveTheSameBytes(t *testing.T) {
	h, op := releasable(t, native)
	commitAll(t, op.Source.Dir)
	// The first release lies in the project, where it must not count as a change.
	settings := publish.ReleaseSettings{Version: "1.2.3-rc.1+build.5", OLM: true, Output: filepath.Join(op.Source.Dir, "dist")}
	result, first := h.released(settings)
	equal(t, "dirty", result.Dirty, false)

	other, clone := releasable(t, native)
	clone.Source.Dir = filepath.Join(t.TempDir(), "elsewhere")
	clone.Source.Manifests = []string{filepath.Join(clone.Source.Dir, "all.yaml")}
	runGit(t, op.Source.Dir, "clone", "-q", ".", clone.Source.Dir)
	settings.Output = ""
	_, second := other.released(settings)
	equal(t, "the checksums", string(second["checksums.txt"]), string(first["checksums.txt"]))
	equal(t, "all files", maps.EqualFunc(first, second, bytes.Equal), true)

	mentions(t, result.Images[0].Reference, "/widgets:1.2.3-rc.1_build.5@sha256:")
	equal(t, "the archive", result.Chart.File, "widgets-1.2.3-rc.1+build.5.tgz")
	images := must(layout.ImageIndexFromPath(filepath.Join(result.Path, "images")))(t)
	for _, img := range result.Images {
		check(t, validate.Image(must(images.Image(must(v1.NewHash(img.Digest))(t)))(t)))
	}

	other.edit(clone, "more.go", "package main\n")
	equal(t, "dirty", must(other.release(settings))(t).Dirty, true)
	mentions(t, other.notes.String(), "uncommitted changes (more.go)")
}

func TestReleaseNeverOverwritesAndResumes(t *testing.T) {
	h, op := releasable(t, native)
	r := newOpenRegistry(t)
	settings := publish.ReleaseSettings{Version: "1.2.3+a", Registry: r.address, OLM: true}
	untouched := func(writes int32) {
		t.Helper()
		equal(t, "the number of writes", r.writes.Load(), writes)
		_, err := os.Stat(h.output("release"))
		equal(t, "the folder is missing", os.IsNotExist(err), true)
	}
	dry := settings
	dry.DryRun = true
	planned := must(h.release(dry))(t)
	untouched(0)
	mentions(t, h.notes.String(), "git finds no commit")

	r.refuse.Store(new("widgets-bundle"))
	_, err := h.release(settings)
	fails(t, err, "docker login", "The same command")
	equal(t, "a tag before all images are there", r.has(t, "widgets:1.2.3_a"), false)
	r.refuse.Store(new("charts"))
	_, err = h.release(settings)
	fails(t, err, "The same command")
	untouched(r.writes.Load())

	r.refuse.Store(nil)
	result, first := h.released(settings)
	equal(t, "the images of the dry run", planned.Images, result.Images)
	writes := r.writes.Load()
	_, again := h.released(settings)
	equal(t, "release.json of a second run", string(again["release.json"]), string(first["release.json"]))
	check(t, os.RemoveAll(result.Path))

	// Only the chart differs, and then the images too.
	h.edit(op, "all.yaml", strings.Replace(widgets(t, "widgets"), "64Mi", "65Mi", 1))
	settings.OLM = false
	_, err = h.release(settings)
	fails(t, err, "charts/widgets:1.2.3", "never overwritten")
	h.edit(op, "main.go", "package main\n\nfunc main() {}\n")
	_, err = h.release(dry)
	fails(t, err, r.address+"/widgets:1.2.3_a exists with other content")
	untouched(writes)
}

func TestPublishNeverOverwritesAPushedChart(t *testing.T) {
	h, r := newHost(t), newOpenRegistry(t)
	op := h.add("widgets", widgets(t, "widgets"), offline("prod"))
	push := func() (*publish.WriteResult, error) {
		return publish.Write(t.Context(), h.Input, publish.WriteSettings{Output: h.output(""), Push: "oci://" + r.address})
	}
	first, writes := must(push())(t), r.writes.Load()
	equal(t, "the same chart again", must(push())(t).Outputs[0].Pushed, first.Outputs[0].Pushed)
	h.edit(op, "all.yaml", strings.Replace(widgets(t, "widgets"), "64Mi", "65Mi", 1))
	_, err := push()
	fails(t, err, "widgets:0.1.0 exists with other content")
	equal(t, "the number of writes", r.writes.Load(), writes)
}

func TestReleaseSignsIn(t *testing.T) {
	h, _ := releasable(t, native)
	address, _ := imageRegistry(t)
	settings := publish.ReleaseSettings{Registry: address, ChartRegistry: address}
	_, err := h.release(settings)
	fails(t, err, "docker login "+address)
	equal(t, "anything was built", strings.Contains(h.notes.String(), "Building"), false)

	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	check(t, os.WriteFile(filepath.Join(dir, "config.json"), fmt.Appendf(nil, `{"auths":{%q:{"auth":"cHVzaGVyOnJpZ2h0"}}}`, address), 0o600))
	_, err = h.release(settings)
	fails(t, err, "the chart and an image would both be")
	settings.ChartRegistry += "/helm"
	mentions(t, must(h.release(settings))(t).Chart.Reference, address+"/helm/widgets:1.2.3@sha256:")
}

// prebuilt releases with no build.
var prebuilt = publish.WithPrebuiltImage("registry.test/widgets:7")

func TestReleaseKeepsTheUsersFiles(t *testing.T) {
	h := newHost(t)
	op := h.add("widgets", widgets(t, "widgets"), offline("prod"), prebuilt)
	dir := &model.Operator{Source: model.Source{Dir: h.output("release")}}
	h.edit(dir, "notes.yaml", "mine")
	h.edit(dir, "install.yaml", "mine")
	_, err := h.release(publish.ReleaseSettings{})
	fails(t, err, "release needs the place of install.yaml")
	equal(t, "the folder", len(readFolder(t, dir.Source.Dir)), 2)

	check(t, os.Remove(filepath.Join(dir.Source.Dir, "install.yaml")))
	h.released(publish.ReleaseSettings{})
	result, files := h.released(publish.ReleaseSettings{Version: "2.0.0"})
	equal(t, "the files", slices.Sorted(maps.Keys(files)),
		[]string{".apphost-release", "api.md", "checksums.txt", "crds.yaml", "install.yaml", "notes.yaml", "release.json", "widgets-2.0.0.tgz"})
	equal(t, "prebuilt", result.Images[0].Prebuilt, true)
	mentions(t, string(files["install.yaml"]), "registry.test/widgets:7")
	mentions(t, h.notes.String(), "registry.test/widgets:7 has no digest")

	_, err = h.release(publish.ReleaseSettings{Output: op.Source.Dir})
	fails(t, err, "holds the source of operator")
}

func TestReleaseRefusesBadSettings(t *testing.T) {
	h := newHost(t)
	h.add("widgets", widgets(t, "widgets"), offline("prod"), prebuilt)
	for want, settings := range map[string]publish.ReleaseSettings{
		"must be a semantic":  {Version: "1.2"},
		"is not a registry":   {Registry: "team"},
		"needs --registry":    {ChartRegistry: "registry.test"},
		"is not a maintainer": {Metadata: model.Metadata{Maintainers: []string{"Team <nobody>"}}},
		"reading its icon":    {Metadata: model.Metadata{Icon: "absent.png"}},
		"choose with -e":      {Environment: "other"},
		"choose among linux/": {Platforms: []string{"windows/amd64"}},
	} {
		_, err := h.release(settings)
		fails(t, err, want)
	}
}

func TestReleaseComparesWithAnEarlierOne(t *testing.T) {
	h := newHost(t)
	op := h.add("widgets", widgets(t, "widgets"), offline("prod"), prebuilt)
	commitAll(t, op.Source.Dir)
	runGit(t, op.Source.Dir, "tag", "v1.0.0")
	earlier := must(h.release(publish.ReleaseSettings{Version: "v1.0.0", Output: h.output("earlier")}))(t)
	h.edit(op, "all.yaml", strings.NewReplacer("size: {", "width: {", "[get, list, watch]", "[get, list, watch, delete]").Replace(widgets(t, "widgets")))

	result, err := h.release(publish.ReleaseSettings{From: "v1.0.0"})
	fails(t, err, "breaking changes since v1.0.0", "--allow-breaking")
	equal(t, "the comparison comes with the refusal", result.Comparison.APIChanges.Breaking(), true)
	for _, from := range []string{"v1.0.0", earlier.Path, filepath.Join(earlier.Path, earlier.Chart.File)} {
		_, files := h.released(publish.ReleaseSettings{From: from, AllowBreaking: true, OLM: true})
		breaking, rest, _ := strings.Cut(string(files["changes.md"]), "## Compatible")
		mentions(t, breaking, "1.0.0\n", "| `size` |")
		mentions(t, rest, "| `width` |", "| delete | cluster-wide |")
		mentions(t, string(files["olm/manifests/widgets.clusterserviceversion.yaml"]), "replaces: widgets.v1.0.0")
	}
}

func TestInstallFile(t *testing.T) {
	h := newHost(t)
	hook := `
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: a-first}
webhooks:
- {name: a.widgets.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: widgets-webhook, namespace: widgets-system}}}
`
	// Without its empty Secret, nothing in the manifests provides a certificate.
	manifests := strings.Replace(widgets(t, "widgets"), "name: widgets-certificate", "name: widgets-spare", 1) + hook
	op := h.add("widgets", manifests, offline("prod"), prebuilt, publish.WithChartExtras("extras"))
	check(t, os.MkdirAll(filepath.Join(op.Source.Dir, "extras", "templates"), 0o755))
	h.edit(op, "extras/templates/password.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: random}\nstringData:\n  password: p{{ randAlphaNum 30 }}\n")
	op.Objects = must(manifest.Parse([]byte("{apiVersion: widgets.test/v1, kind: Gadget, metadata: {name: default}}"), "test"))(t)
	h.Parameters = []*model.Parameter{{Name: "api-token", Secret: true}, {Name: "region"}}
	op.Env = []corev1.EnvVar{{Name: "TOKEN", Value: tokenRef}, {Name: "REGION", Value: regionRef}}
	_, files := h.released(publish.ReleaseSettings{})
	text := string(files["install.yaml"])
	var order []string
	for _, o := range must(manifest.Parse(files["install.yaml"], "install.yaml"))(t) {
		if slices.Contains(strings.Fields("Namespace CustomResourceDefinition ClusterRole ClusterRoleBinding Deployment Gadget ValidatingWebhookConfiguration"), o.GetKind()) {
			order = append(order, o.GetKind())
		}
	}
	equal(t, "the order", strings.Join(order, " "), "Namespace CustomResourceDefinition ClusterRole ClusterRoleBinding Deployment Gadget ValidatingWebhookConfiguration")
	mentions(t, text, "# Install cert-manager", "kind: Certificate", "# Apply crds.yaml.", "# Create the Secret parameter-api-token",
		"# Create the Secret widgets-token", "value: REPLACE_WITH_REGION", "# Put the value of the parameter region", "# Create the Secret random")
	for _, unwanted := range []string{"open-sesame", "password:", "tls.key:", "helm.sh/", "managed-by: Helm"} {
		equal(t, unwanted+" is there", strings.Contains(text, unwanted), false)
	}

	op.Publish[0].SkipCRDs = true
	_, files = h.released(publish.ReleaseSettings{})
	const crd = "CustomResourceDefinition gadgets.widgets.test"
	equal(t, "a skipped CRD in install.yaml", parse(t, string(files["install.yaml"]))[crd], nil)
	equal(t, "crds.yaml", parse(t, string(files["crds.yaml"])), objects{crd: parse(t, text)[crd]})
	mentions(t, string(files["api.md"]), "## Gadget")
}

func TestReleaseOfSeveralOperatorsDescribesThemFromTheirFiles(t *testing.T) {
	h := newHost(t)
	one := h.add("one", widgets(t, "one"), nil, prebuilt)
	h.add("two", widgets(t, "two"), nil, prebuilt)
	h.edit(one, "go.mod", "module github.com/example/one/v2\n")
	check(t, os.MkdirAll(filepath.Join(one.Source.Dir, "charts", "one"), 0o755))
	h.edit(one, "charts/one/Chart.yaml", "\uFEFFname: one\r\nhome: https://one.test\r\nkubeVersion: '>= 1.28.0-0'\r\nmaintainers: [{name: Team}]\r\n")
	result, files := h.released(publish.ReleaseSettings{OLM: true, Metadata: model.Metadata{Home: "https://flag.test"}})
	mentions(t, string(files["olm/one/metadata/annotations.yaml"]), "package.v1: one")
	mentions(t, string(files["olm/two/metadata/annotations.yaml"]), "package.v1: two")
	var chart values
	check(t, yaml.Unmarshal(must(helm.Fetch(t.Context(), filepath.Join(result.Path, "one-1.2.3.tgz"), "", ""))(t)["Chart.yaml"], &chart))
	equal(t, "the metadata", []any{chart["home"], chart["sources"], chart["maintainers"], chart["kubeVersion"]},
		[]any{"https://flag.test", []any{"https://github.com/example/one"}, []any{values{"name": "Team"}}, ">=1.28.0-0"})
}

func TestAReleasesPlatformsComeBeforeTheAppHosts(t *testing.T) {
	h, _ := releasable(t, publish.WithPlatforms("linux/s390x"))
	platforms := []string{"linux/" + runtime.GOARCH}
	result, _ := h.released(publish.ReleaseSettings{Platforms: platforms})
	equal(t, "the platforms", result.Images[0].Platforms, platforms)
}
