package publish_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

func withoutSize(manifests string) string {
	return strings.Replace(manifests, "  size: ", "  weight: ", 1)
}

func (s *site) addSizedGadget() {
	gadget := values{"apiVersion": s.name + ".test/v1", "kind": "Gadget", "metadata": values{"name": "theirs"}, "size": int64(42)}
	testenv.Eventually(s.t, "the kind to be served", func() error {
		_, err := s.gadgets().Create(s.t.Context(), &unstructured.Unstructured{Object: gadget}, metav1.CreateOptions{})
		return err
	})
}

func TestFirstDeployRefusesToHarmAnAdoptedCRDBeforeAnyWrite(t *testing.T) {
	s := newSite(t, "narrowed")
	must(s.startRun(crdlifecycle.Persistent).Close(t.Context()))(t)
	s.addSizedGadget()
	first := filepath.Join(t.TempDir(), "first.yaml")
	check(t, os.WriteFile(first, []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: narrowed, namespace: default}}"), 0o644))
	s.Resources = []*model.Resource{{Name: "first", Kind: model.Manifests, Environment: "test", Paths: []string{first}}}
	s.edit(s.op, "all.yaml", withoutSize(unhooked(t, "narrowed")))

	_, err := s.deploy()
	fails(t, err, "would lose a field", "--allow-breaking")
	s.untouched()
	check(t, gone(s.kube.CoreV1().ConfigMaps("default").Get(t.Context(), "narrowed", get)))
}

func TestDeployRefusesToHarmObjectsUntilAllowed(t *testing.T) {
	s, ctx := newSite(t, "harm"), t.Context()
	s.edit(s.op, "all.yaml", withColour(unhooked(t, "harm")))
	must(s.deploy())(t)
	s.addSizedGadget()

	s.edit(s.op, "all.yaml", unhooked(t, "harm"))
	must(s.deploy())(t)
	mentions(t, s.notes.String(), "a breaking change of colour affects no stored object")

	s.edit(s.op, "all.yaml", withoutSize(unhooked(t, "harm")))
	loaded, generation := s.loaded, must(s.crd())(t).GetGeneration()
	refusal := []string{"nothing was changed", "v1 size: the field is removed", "1 object would lose a field", "default: 1 Gadget (theirs)"}
	_, err := s.deploy()
	fails(t, err, refusal...)
	_, err = publish.DryRun(ctx, s.Input, publish.DeploySettings{})
	fails(t, err, refusal...)
	equal(t, "images loaded", s.loaded, loaded)

	allow, saved := publish.DeploySettings{AllowBreaking: true}, filepath.Join(s.StateDir, "saved")
	preview := must(publish.DryRun(ctx, s.Input, allow))(t)
	mentions(t, string(must(json.Marshal(preview))(t)), `"field":"size"`, `"effect":"loses-field"`, `"names":["theirs"]`)
	check(t, os.WriteFile(saved, nil, 0o600))
	_, err = s.deployWith(allow)
	fails(t, err, "cannot be saved first")
	equal(t, "the CRD's generation", must(s.crd())(t).GetGeneration(), generation)

	check(t, os.Remove(saved))
	must(s.deployWith(allow))(t)
	mentions(t, s.notes.String(), "apphost restore")
	files := readFolder(t, saved)
	equal(t, "files", len(files), 1)
	for _, text := range files {
		mentions(t, string(text), `"size":42`, `"maximum":2147483647`)
	}
}

func TestPublishRefusesWhatAServerWould(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	op := h.add("widgets", widgets(t, "widgets"), offline("prod"))
	check(t, h.write())
	const broken = "x-kubernetes-validations: [{rule: self.nope}], maximum: "
	h.edit(op, "all.yaml", strings.Replace(widgets(t, "widgets"), "maximum: ", broken, 1))
	for range 2 {
		fails(t, h.write(), "all.yaml:9", "gadgets.widgets.test", "properties[size].x-kubernetes-validations[0].rule: compilation failed")
	}
}

const moreRights = `
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: more}
rules: [{apiGroups: [batch], resources: [cronjobs], verbs: [list, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: more}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: more}
subjects: [{kind: ServiceAccount, name: widgets-manager, namespace: widgets-system}]
`

func TestPublishFrom(t *testing.T) {
	t.Parallel()
	h, released := newHost(t), widgets(t, "widgets")
	op := h.add("widgets", released, offline("prod"))
	git := func(args ...string) {
		settings := []string{
			"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgSign=false", "-c", "maintenance.auto=false",
		}
		cmd := exec.Command("git", append(settings, args...)...)
		cmd.Dir = op.Source.Dir
		must(cmd.CombinedOutput())(t)
	}
	git("init")
	git("add", ".")
	git("commit", "-m", "released")
	for _, ref := range []string{"tags/v1", "heads/twice", "tags/twice", "heads/testdata"} {
		git("update-ref", "refs/"+ref, "HEAD")
	}
	earlier, manifests := t.TempDir(), t.TempDir()
	first := must(publish.Write(t.Context(), h.Input, publish.WriteSettings{Output: earlier, Package: true}))(t).Outputs[0]
	check(t, os.WriteFile(filepath.Join(manifests, "all.yaml"), []byte(released), 0o644))
	from := func(ref string) (*publish.WriteResult, error) {
		return publish.Write(t.Context(), h.Input, publish.WriteSettings{Output: h.output(""), From: ref})
	}

	repository := readFolder(t, filepath.Join(op.Source.Dir, ".git"))
	for _, ref := range []string{"v1", earlier, first.Path, first.Archive, manifests} {
		h.edit(op, "all.yaml", withColour(released)+moreRights)
		found := must(from(ref))(t).Comparison
		equal(t, ref+": changes", found.APIChanges.String(), "  CRD gadgets.widgets.test\n    v1 colour: the field is added")
		equal(t, ref+": rights", len(found.AddedRights), 1)
		mentions(t, found.AddedRights[0].String(), "delete, list cronjobs.batch, cluster-wide")

		written := readFolder(t, h.output(""))
		h.edit(op, "all.yaml", withoutSize(released))
		result, err := from(ref)
		fails(t, err, "breaking changes")
		mentions(t, result.Comparison.APIChanges.String(), "v1 size: the field is removed")
		equal(t, "the output", readFolder(t, h.output("")), written)
	}
	equal(t, "the repository", readFolder(t, filepath.Join(op.Source.Dir, ".git")), repository)

	for ref, want := range map[string]string{
		"v9": "no such commit", "twice": "ambiguous", "testdata": "both a path and a git ref", t.TempDir(): "no Kubernetes objects",
	} {
		_, err := from(ref)
		fails(t, err, want)
	}
}

func TestDeployWritesASchemaThatTheClusterHasLost(t *testing.T) {
	s := newSite(t, "drifted")
	s.edit(s.op, "all.yaml", withColour(unhooked(t, s.name)))
	must(s.deploy())(t)
	s.patchCRD(`{"spec":{"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`)
	equal(t, "the field after an older schema is put back", s.hasColour(), false)
	must(s.deploy())(t)
	equal(t, "the field after a deploy of the same chart", s.hasColour(), true)
}
