package publish_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

func (h *host) destroyCRDs(timeout time.Duration) error {
	_, err := h.destroyWith(publish.DestroySettings{DeleteCRDs: true, Timeout: timeout})
	return err
}

func (h *host) dryRun(flags publish.DeploySettings) *publish.DryRunResult {
	h.t.Helper()
	result := must(publish.DryRun(h.t.Context(), h.Input, flags))(h.t)
	check(h.t, json.NewEncoder(&h.results).Encode(result))
	return result
}

func diffs(result *publish.DryRunResult) (text string) {
	for _, change := range result.Changes {
		text += change.Diff
	}
	return text
}

// counts are of the objects to create, update and delete.
func counts(result *publish.DryRunResult) [3]int {
	created, updated, deleted := result.Changes.Count()
	return [3]int{created, updated, deleted}
}

func (s *site) addGadget(name string) {
	must(s.gadgets().Create(s.t.Context(), &unstructured.Unstructured{Object: values{
		"apiVersion": s.name + ".test/v1", "kind": "Gadget", "metadata": values{"name": name, "finalizers": []any{s.name + ".test/cleanup"}},
	}}, metav1.CreateOptions{}))(s.t)
}

// startRun makes the site's CRD as a run does.
func (s *site) startRun(policy crdlifecycle.Policy) *crdlifecycle.Session {
	crds := manifest.Select(must(manifest.Parse([]byte(unhooked(s.t, s.name)), "test"))(s.t), manifest.CRD)
	session := must(crdlifecycle.NewSession(testenv.Config(s.t), s.name))(s.t)
	must(session.Apply(s.t.Context(), policy, []*apiextensionsv1.CustomResourceDefinition{must(manifest.As[apiextensionsv1.CustomResourceDefinition](crds[0]))(s.t)}))(s.t)
	return session
}

func (s *site) patchCRD(patch string) {
	must(s.dynamic.Resource(crdResource).Patch(s.t.Context(), "gadgets."+s.name+".test", types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(s.t)
}

func TestDeployAfterARun(t *testing.T) {
	s, ctx := newSite(t, "adopted"), t.Context()
	run := s.startRun(crdlifecycle.Ephemeral)
	_, err := s.deploy()
	fails(t, err, "gadgets.adopted.test", "live run", "ephemeral")
	must(run.Close(ctx))(t)

	must(s.startRun(crdlifecycle.Persistent).Close(ctx))(t)
	s.patchCRD(`{"metadata":{"annotations":{"` + ownership.RedirectAnnotation + `":"{\"format\":\"v1\",\"run\":\"dead\"}"}}}`)
	_, err = s.deploy()
	fails(t, err, "redirected its conversion webhook", "apphost clean")
	s.patchCRD(`{"metadata":{"annotations":{"` + ownership.RedirectAnnotation + `":null,"meta.helm.sh/release-name":"theirs","meta.helm.sh/release-namespace":"far"}}}`)
	_, err = s.deploy()
	fails(t, err, `the Helm release "theirs" in namespace far`)
	s.untouched()
	must(s.deployWith(publish.DeploySettings{Set: []string{"crds.enabled=false"}}))(t)
	check(t, s.destroyCRDs(0))

	s.patchCRD(`{"metadata":{"annotations":null}}`)
	uid := must(s.crd())(t).GetUID()
	s.edit(s.op, "all.yaml", withColour(unhooked(t, "adopted")))
	planned := s.dryRun(publish.DeploySettings{})
	mentions(t, diffs(planned), "colour:")
	equal(t, "objects to update", counts(planned)[1], 1)
	must(s.deploy())(t)
	crd := must(s.crd())(t)
	equal(t, "the CRD is the run's, upgraded and kept", []any{crd.GetUID(), s.hasColour(), crd.GetAnnotations()["helm.sh/resource-policy"]}, []any{uid, true, "keep"})
}

func TestDroppingAStoredVersionIsRefused(t *testing.T) {
	s := newSite(t, "stored")
	must(s.deploy())(t)
	s.edit(s.op, "all.yaml", strings.Replace(unhooked(t, "stored"), "- name: v1", "- name: v2", 1))
	_, err := s.deploy()
	fails(t, err, "drops version v1", "kubectl get gadgets.stored.test -A", `"storedVersions":["v2"]`)
	equal(t, "the revision and the images loaded", []int{must(s.helm().Last(t.Context()))(t).Number, s.loaded}, []int{1, 1})
}

func TestDeployTakesValues(t *testing.T) {
	s := newSite(t, "valued")
	file := filepath.Join(t.TempDir(), "my values.yaml")
	check(t, os.WriteFile(file, []byte("\ufeffvalued:\r\n  image: {tag: mine}\r\n  podLabels: {a: file, b: file}\r\ncrds: {keep: false}\r\n"), 0o644))
	result := must(s.deployWith(publish.DeploySettings{ValueFiles: []string{file}, Set: []string{"valued.podLabels.b=set"}, SetString: []string{"valued.podLabels.c=1.10"}}))(t)
	equal(t, "the pod's labels", must(s.deployment(t.Context()))(t).Spec.Template.Labels, map[string]string{"app": "valued", "a": "file", "b": "set", "c": "1.10"})
	equal(t, "the image", s.manager().Image, result.Images["valued"])
	mentions(t, s.notes.String(), "valued.image.tag is not used")

	must(s.deployWith(publish.DeploySettings{Set: []string{"crds.enabled=false"}}))(t)
	equal(t, "the deletion time of a CRD that is switched off", must(s.crd())(t).GetDeletionTimestamp(), nil)
}

func TestDeployWithNoCertManager(t *testing.T) {
	s := newSite(t, "bare")
	s.edit(s.op, "all.yaml", unhooked(t, "bare")+`---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own, namespace: bare-system}, spec: {selfSigned: {}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving, namespace: bare-system},
 spec: {secretName: serving, dnsNames: [bare-webhook.bare-system.svc], issuerRef: {name: own}}}
`)
	_, err := s.deployWith(publish.DeploySettings{Set: []string{"global.bare.certificates=cert-manager"}})
	fails(t, err, "need cert-manager")
	must(s.deploy())(t)
	mentions(t, s.notes.String(), "no cert-manager, so the chart generates")
	mentions(t, string(must(s.kube.CoreV1().Secrets(s.namespace).Get(t.Context(), "serving", get))(t).Data["tls.crt"]), "BEGIN CERTIFICATE")
}

func TestDryRun(t *testing.T) {
	s := newSite(t, "dry")
	s.absent = true
	planned := s.dryRun(publish.DeploySettings{})
	shown := diffs(planned)
	mentions(t, shown, "+kind: Deployment", "token: (masked)")
	equal(t, "no cluster was found or made", planned.NoCluster && s.absent, true)
	s.absent = false
	shown += diffs(s.dryRun(publish.DeploySettings{}))
	s.untouched()
	equal(t, "the state folder", readFolder(t, s.StateDir), map[string][]byte{})

	must(s.deploy())(t)
	equal(t, "the changes after a deploy", counts(s.dryRun(publish.DeploySettings{})), [3]int{})
	s.edit(s.op, "all.yaml", strings.NewReplacer("open-sesame", "open-barley", "--level=1", "--level=2", "dry-auth-reader", "dry-reader").Replace(unhooked(t, "dry")))
	planned = s.dryRun(publish.DeploySettings{})
	shown += diffs(planned)
	equal(t, "the changes after an edit", counts(planned), [3]int{1, 2, 1})
	mentions(t, shown, "-        - --level=1", "+        - --level=2", "+  token: (masked, changed)")
	for _, secret := range []string{"open-sesame", "open-barley", "\x00\x01\x02sesame"} {
		if strings.Contains(shown, secret) || strings.Contains(shown, base64.StdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("%q is shown:\n%s", secret, shown)
		}
	}
	equal(t, "the revision and the images loaded", []int{must(s.helm().Last(t.Context()))(t).Number, s.loaded}, []int{1, 1})
	equal(t, "the old argument stands", slices.Contains(s.manager().Args, "--level=1"), true)
}

// killDeploy leaves the release as a process does that dies while it waits.
func (s *site) killDeploy() {
	dead := make(chan struct{})
	change := helm.Change{
		Chart: s.publish("test"), Values: values{s.name: values{"extraEnv": []any{values{"name": "KILLED", "value": "yes"}}}},
		From: must(s.helm().Last(s.t.Context()))(s.t), Timeout: time.Minute,
		Wait: func(context.Context, []*manifest.Object) error {
			close(dead)
			runtime.Goexit()
			return nil
		},
	}
	failed, client := make(chan error, 1), s.helm()
	go func() {
		_, err := client.Apply(s.t.Context(), change)
		failed <- err
	}()
	select {
	case <-dead:
	case err := <-failed:
		s.t.Fatal(err)
	}
}

func TestPendingReleaseIsRecovered(t *testing.T) {
	s := newSite(t, "pending")
	must(s.deploy())(t)
	check(t, s.destroy())
	for _, status := range []helm.Status{"pending-install", "pending-upgrade"} {
		s.killDeploy()
		_, err := s.deploy()
		fails(t, err, string(status), "killed", "--recover")
		s.dryRun(publish.DeploySettings{Recover: true})
		equal(t, "the status after a dry run", must(s.helm().Last(t.Context()))(t).Status, status)
		must(s.deployWith(publish.DeploySettings{Recover: true}))(t)
		equal(t, "the status", must(s.helm().Last(t.Context()))(t).Status, "deployed")
		for _, env := range s.manager().Env {
			equal(t, "the killed deploy's variable is left", env.Name == "KILLED", false)
		}
	}
}

func TestDestroyKnowsItsCluster(t *testing.T) {
	s := newSite(t, "moved")
	must(s.deploy())(t)
	first := s.cluster
	other := must(embedded.AddCluster(testenv.Host{}, "other").Provider().Connect(t.Context(), environments.Request{Name: "other"}))(t)
	t.Cleanup(func() { check(t, other.Close(context.Background())) })
	s.cluster = &environments.Cluster{Description: first.Description, Kubeconfig: other.Kubeconfig}
	fails(t, s.destroy(), "another cluster", first.Kubeconfig.CurrentContext, "nothing was removed")

	s.cluster = first
	record := filepath.Join(s.StateDir, "deployments", "test.json")
	saved := must(os.ReadFile(record))(t)
	check(t, os.WriteFile(record, []byte(`{"format":2}`), 0o600))
	fails(t, s.destroy(), "format 2")
	check(t, os.WriteFile(record, saved, 0o600))
	check(t, s.destroy())
	check(t, gone(s.deployment(t.Context())))
}

func TestDestroyDeletesCRDsWhenAsked(t *testing.T) {
	s, ctx := newSite(t, "purged"), t.Context()
	must(s.deploy())(t)
	s.addGadget("held")
	declined := errors.New("declined")
	s.Confirm = func(_ context.Context, question string) error {
		mentions(t, question, "1 CRD with 1 instance")
		return declined
	}
	equal(t, "destroy asks", errors.Is(s.destroyCRDs(0), declined), true)
	equal(t, "the instance's deletion time", must(s.gadgets().Get(ctx, "held", get))(t).GetDeletionTimestamp(), nil)

	// The Deployment is available, but nothing runs the finalizer.
	s.Confirm = func(context.Context, string) error { return nil }
	fails(t, s.destroyCRDs(time.Millisecond), "default/held", "purged.test/cleanup", "still there")
	equal(t, "the CRD's deletion time", must(s.crd())(t).GetDeletionTimestamp(), nil)

	check(t, s.destroy())
	check(t, s.destroyCRDs(0))
	mentions(t, s.notes.String(), "the operator is not running, so it is skipped")
	check(t, gone(s.crd()))
}

func TestDestroyAsksAgainForAnInstanceMadeWhileItAsked(t *testing.T) {
	s := newSite(t, "late")
	must(s.deploy())(t)
	var questions []string
	s.Confirm = func(_ context.Context, question string) error {
		questions = append(questions, question)
		if len(questions) == 1 {
			s.addGadget("during")
		}
		return nil
	}
	// The operator gets to finalize it, and as nothing does, the destroy stops.
	fails(t, s.destroyCRDs(time.Second), "default/during", "late.test/cleanup")
	mentions(t, strings.Join(questions, "\n"), "with 0 instances", "with 1 instance?")
	must(s.crd())(t)
}

func TestDestroyReportsEveryFinalizerThatItSkips(t *testing.T) {
	s := newSite(t, "skipped")
	must(s.deploy())(t)
	check(t, s.destroy())
	s.addGadget("listed")
	s.proxy(func(_ http.ResponseWriter, req *http.Request) bool {
		if req.Method == http.MethodDelete && strings.Contains(req.URL.Path, "/customresourcedefinitions/") {
			s.addGadget("last-moment")
		}
		return false
	})
	result := must(s.destroyWith(publish.DestroySettings{DeleteCRDs: true}))(t)
	equal(t, "the number of stranded finalizers", len(result.Stranded), 2)
	mentions(t, strings.Join(result.Stranded, "\n"), "(default/listed)", "(default/last-moment)")
	mentions(t, s.notes.String(), "(default/last-moment)")
	check(t, gone(s.crd()))
}
