package publish_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/publish"
)

var takeOwnership = publish.DeploySettings{TakeOwnership: true}

// kubectlApply does what "kubectl apply --server-side" would.
func (s *site) kubectlApply(manifests string) {
	for _, o := range must(manifest.Parse([]byte(manifests), "test"))(s.t) {
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		options := metav1.ApplyOptions{FieldManager: "kubectl", Force: true}
		must(s.dynamic.Resource(resource).Namespace(o.GetNamespace()).Apply(s.t.Context(), o.GetName(), &o.Unstructured, options))(s.t)
	}
}

// otherChart is a chart that somebody else wrote for the manifests.
func otherChart(manifests string) helm.Chart {
	_, withoutNamespace, _ := strings.Cut(manifests, "---\n")
	return helm.Chart{
		"Chart.yaml":         []byte("{apiVersion: v2, version: 1.0.0, name: theirs}"),
		"all.txt":            []byte(withoutNamespace),
		"templates/all.yaml": []byte(`{{ .Files.Get "all.txt" }}`),
	}
}

// firstGadget creates an instance as soon as its new CRD is served.
func (s *site) firstGadget() (gadget *unstructured.Unstructured) {
	testenv.Eventually(s.t, "the CRD to be served", func() (err error) {
		gadget, err = s.gadgets().Create(s.t.Context(), &unstructured.Unstructured{Object: values{
			"apiVersion": s.name + ".test/v1", "kind": "Gadget", "metadata": values{"name": "theirs"}, "size": int64(3),
		}}, metav1.CreateOptions{})
		return err
	})
	return gadget
}

func (s *site) unchanged(gadget *unstructured.Unstructured) {
	s.t.Helper()
	equal(s.t, "the custom resource", must(s.gadgets().Get(s.t.Context(), gadget.GetName(), get))(s.t), gadget)
}

// restore does what the restore command would with the one file that was saved for a reason.
func (s *site) restore(reason backup.Reason) backup.Result {
	s.t.Helper()
	files := must(filepath.Glob(filepath.Join(s.StateDir, "saved", "test."+string(reason)+".*")))(s.t)
	if len(files) != 1 {
		s.t.Fatalf("want one saved file, got %v", files)
	}
	mentions(s.t, s.notes.String(), "apphost restore "+files[0])
	store := backup.Store{StateDir: s.StateDir, Environment: "test", Clients: s.helm().Cluster, Progress: s.Progress}
	return must(store.Restore(s.t.Context(), must(backup.Open(files[0]))(s.t)))(s.t)
}

func TestTakeoverFromKubectl(t *testing.T) {
	s, ctx := newSite(t, "applied"), t.Context()
	s.kubectlApply(strings.Replace(unhooked(t, "applied"), `"--level=1"]`, `"--level=1", "--old"]`, 1))
	gadget, before := s.firstGadget(), must(s.deployment(ctx))(t)
	s.edit(s.op, "all.yaml", withColour(unhooked(t, "applied")))

	_, err := s.deploy()
	fails(t, err, "Deployment applied-controller belongs to", "--take-ownership", "nothing was changed")
	mentions(t, diffs(s.dryRun(takeOwnership)), "-        - --old", "colour:")

	declined := errors.New("declined")
	s.notes.Reset()
	s.Confirm = func(context.Context, string) error {
		mentions(t, s.notes.String(), "-        - --old", "This takes over from", "CustomResourceDefinition gadgets.applied.test")
		return declined
	}
	_, err = s.deployWith(takeOwnership)
	equal(t, "the takeover asks", errors.Is(err, declined), true)
	equal(t, "the Deployment after a no", must(s.deployment(ctx))(t).Spec, before.Spec)

	s.Confirm = func(context.Context, string) error { return nil }
	must(s.deployWith(takeOwnership))(t)
	after := must(s.deployment(ctx))(t)
	equal(t, "the Deployment's UID", after.UID, before.UID)
	equal(t, "the arguments", s.manager().Args, []string{"--format={{ .Name }}", "--level=1"})
	equal(t, "the release owns both, and the CRD is the new one",
		[]bool{s.helm().ID().Owns(after), s.helm().ID().Owns(must(s.crd())(t)), s.hasColour()}, []bool{true, true, true})
	s.unchanged(gadget)
	equal(t, "the changes of a plain deploy", counts(s.dryRun(publish.DeploySettings{})), [3]int{})
}

func TestFailedTakeoverPutsBackWhatWasThere(t *testing.T) {
	for name, selector := range map[string]string{"inplace": "{app: inplace}", "replaced": "{app: old}"} {
		t.Run(name, func(t *testing.T) {
			s, ctx := newSite(t, name), t.Context()
			s.kubectlApply(strings.ReplaceAll(unhooked(t, name), "{app: "+name+"}", selector))
			gadget, before, crd := s.firstGadget(), must(s.deployment(ctx))(t), must(s.crd())(t)
			s.edit(s.op, "all.yaml", withColour(unhooked(t, name))+"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: "+s.namespace+"}}\n")
			s.op.Args = []string{"--stuck"}

			_, err := s.deployWith(takeOwnership)
			fails(t, err, "the rollout is stuck", "What was there has been put back")
			after := must(s.deployment(ctx))(t)
			equal(t, "the Deployment", after.Spec, before.Spec)
			equal(t, "its marks", []map[string]string{after.Labels, after.Annotations}, []map[string]string{before.Labels, before.Annotations})
			equal(t, "the CRD", must(s.crd())(t).Object["spec"], crd.Object["spec"])
			equal(t, "the CRD's release", helmmark.ReleaseOf(must(s.crd())(t)).Name, "")
			must(s.kube.RbacV1().ClusterRoles().Get(ctx, name+":manager", get))(t)
			check(t, gone(s.kube.CoreV1().ConfigMaps(s.namespace).Get(ctx, "new", get)))
			equal(t, "the release", must(s.helm().Last(ctx))(t), nil)
			s.unchanged(gadget)
		})
	}
}

func TestTakeoverFromAnotherRelease(t *testing.T) {
	s, ctx := newSite(t, "charted"), t.Context()
	theirs := strings.NewReplacer("charted-controller", "their-controller", "charted-config", "their-config").Replace(unhooked(t, "charted"))
	must(s.kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}, metav1.CreateOptions{}))(t)
	other := s.helm()
	other.Name = "theirs"
	must(other.Apply(ctx, helm.Change{Chart: otherChart(theirs), NoPods: true}))(t)
	gadget := s.firstGadget()

	must(s.deployWith(takeOwnership))(t)
	mentions(t, s.notes.String(), `the Helm release "theirs"`, "scaled to 0:\n  Deployment their-controller", "ConfigMap their-config")
	equal(t, "the old operator's replicas", *must(s.kube.AppsV1().Deployments(s.namespace).Get(ctx, "their-controller", get))(t).Spec.Replicas, 0)
	must(s.kube.CoreV1().ConfigMaps(s.namespace).Get(ctx, "their-config", get))(t)
	equal(t, "the release that would uninstall the CRD", must(other.Last(ctx))(t), nil)
	s.unchanged(gadget)

	s.restore(backup.Takeover)
	equal(t, "the CRD's release after a restore", helmmark.ReleaseOf(must(s.crd())(t)).Name, "theirs")
	equal(t, "the old release's status", must(other.Last(ctx))(t).Status, "deployed")
	equal(t, "the old operator's replicas", *must(s.kube.AppsV1().Deployments(s.namespace).Get(ctx, "their-controller", get))(t).Spec.Replicas, 1)
	s.unchanged(gadget)
}

func TestTakeoverOfAReleaseOfTheSameName(t *testing.T) {
	s, ctx := newSite(t, "samename"), t.Context()
	theirs := strings.NewReplacer("{app: samename}", "{app: theirs}", "samename-config", "their-config").Replace(unhooked(t, "samename"))
	s.helmInstall(otherChart(theirs), nil)
	gadget, before := s.firstGadget(), must(s.deployment(ctx))(t)

	s.op.Args = []string{"--stuck"}
	_, err := s.deployWith(takeOwnership)
	fails(t, err, "the rollout is stuck", "What was there has been put back")
	equal(t, "the Deployment", must(s.deployment(ctx))(t).Spec, before.Spec)
	last := must(s.helm().Last(ctx))(t)
	equal(t, "the release", []string{last.Chart, string(last.Status)}, []string{"theirs", "deployed"})

	s.op.Args = nil
	must(s.deployWith(takeOwnership))(t)
	mentions(t, s.notes.String(), "are made anew:\n  Deployment samename-controller")
	equal(t, "the selector", must(s.deployment(ctx))(t).Spec.Selector.MatchLabels["app"], "samename")
	must(s.kube.CoreV1().ConfigMaps(s.namespace).Get(ctx, "their-config", get))(t)
	s.unchanged(gadget)
	must(s.deploy())(t)
}

func TestWhatAnotherToolReconcilesIsNotTakenOver(t *testing.T) {
	s := newSite(t, "synced")
	s.kubectlApply(unhooked(t, "synced"))
	s.patchCRD(`{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"platform:apiextensions.k8s.io/CustomResourceDefinition:x/y"}}}`)
	_, err := s.deployWith(takeOwnership)
	fails(t, err, `the Argo CD application "platform", which would change it back`, "nothing was changed")
	equal(t, "the release", must(s.helm().Last(t.Context()))(t), nil)
}

func TestConversionThatWouldFailIsRefused(t *testing.T) {
	s := newSite(t, "converted")
	s.edit(s.op, "all.yaml", widgets(t, "converted"))
	crd := regexp.MustCompile(`(?s)apiVersion: apiextensions.*?\n---\n`).FindString(widgets(t, "converted"))
	leaveCRDs := publish.DeploySettings{Set: []string{"crds.enabled=false,global.converted.certificates=generated"}}

	s.kubectlApply(crd)
	_, err := s.deployWith(leaveCRDs)
	fails(t, err, "gadgets.converted.test", "does not trust the certificate", "--take-ownership")

	s.kubectlApply(strings.Replace(crd, "converted-webhook", "removed", 1))
	_, err = s.deployWith(leaveCRDs)
	fails(t, err, "gadgets.converted.test", "converted-system/removed, which neither the cluster nor the release has")
	s.untouched()
}

func TestDestroyedInstancesAreRestored(t *testing.T) {
	s, ctx := newSite(t, "restored"), t.Context()
	must(s.deploy())(t)
	gadget := s.firstGadget()
	check(t, s.destroyCRDs(0))
	check(t, gone(s.crd()))
	mentions(t, s.notes.String(), "default", "theirs")

	equal(t, "the objects created", s.restore(backup.Destroy).Created, 1)
	equal(t, "the size", must(s.gadgets().Get(ctx, "theirs", get))(t).Object["size"], gadget.Object["size"])
	must(s.deploy())(t)
}

func TestDestroyAfterARestoredTakeoverLeavesTheOldInstallation(t *testing.T) {
	s, ctx := newSite(t, "returned"), t.Context()
	s.kubectlApply(strings.Replace(unhooked(t, "returned"), "- {name: OWN_IMAGE,", "- {name: OLD, value: old}\n            - {name: OWN_IMAGE,", 1))
	before := must(s.deployment(ctx))(t)
	s.edit(s.op, "all.yaml", unhooked(t, "returned")+"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: "+s.namespace+"}}\n")
	must(s.deployWith(takeOwnership))(t)
	s.restore(backup.Takeover)
	// The release still lists these objects, and a second takeover must treat them as somebody else's all the same.
	s.notes.Reset()
	mentions(t, diffs(s.dryRun(takeOwnership)), "-        - name: OLD")
	mentions(t, s.notes.String(), "  Deployment returned-controller")

	check(t, s.destroyCRDs(0))
	equal(t, "the Deployment's UID", must(s.deployment(ctx))(t).UID, before.UID)
	must(s.kube.RbacV1().ClusterRoles().Get(ctx, "returned:manager", get))(t)
	must(s.crd())(t)
	check(t, gone(s.kube.CoreV1().ConfigMaps(s.namespace).Get(ctx, "new", get)))
}

func TestKilledTakeoverIsCompletedByTheNextDeploy(t *testing.T) {
	s, ctx := newSite(t, "halfway"), t.Context()
	must(s.kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}, metav1.CreateOptions{}))(t)
	other := s.helm()
	other.Name = "theirs"
	must(other.Apply(ctx, helm.Change{Chart: otherChart(unhooked(t, "halfway")), NoPods: true}))(t)

	// Once the Deployment is written, no request of that deploy reaches the cluster, as after a kill.
	var written, revived atomic.Bool
	s.proxy(func(w http.ResponseWriter, req *http.Request) bool {
		if written.Load() && !revived.Load() {
			http.Error(w, "killed", http.StatusForbidden)
			return true
		}
		if req.Method == http.MethodPatch && strings.Contains(req.URL.Path, "/deployments/") && !req.URL.Query().Has("dryRun") {
			written.Store(true)
		}
		return false
	})
	_, err := s.deployWith(takeOwnership)
	fails(t, err, "could not be put back")
	revived.Store(true)
	equal(t, "the release after the kill", must(s.helm().Last(ctx))(t).Status, "pending-install")
	equal(t, "the old release after the kill", must(other.Last(ctx))(t).Status, "deployed")

	must(s.deployWith(publish.DeploySettings{Recover: true, TakeOwnership: true}))(t)
	mentions(t, s.notes.String(), "which an interrupted takeover left")
	equal(t, "the release that would uninstall the CRD", must(other.Last(ctx))(t), nil)
}

func TestTakeoverStopsNoOperand(t *testing.T) {
	s := newSite(t, "operands")
	s.kubectlApply(strings.ReplaceAll(strings.ReplaceAll(unhooked(t, "operands"), "operands-controller", "old"), "{app: operands}", "{app: old}"))
	gadget := s.firstGadget()
	s.kubectlApply(fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: default, ownerReferences: [{apiVersion: operands.test/v1, kind: Gadget, name: theirs, uid: %s}]}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: "registry.test:5000/operands:1.10"}]}}
`, gadget.GetUID()))
	s.dryRun(takeOwnership)
	mentions(t, s.notes.String(), "scaled to 0:\n  Deployment old\n")
	equal(t, "the operand is named", strings.Contains(s.notes.String(), "Deployment agent"), false)

	check(t, s.kube.AppsV1().Deployments(s.namespace).Delete(t.Context(), "old", metav1.DeleteOptions{}))
	s.dryRun(takeOwnership)
	mentions(t, s.notes.String(), "No workload was recognised as the old operator")
}

// It is serial, since the other tests want a cluster with no cert-manager.
func TestASecretThatCertManagerRenewsIsNotTakenOver(t *testing.T) {
	s := newSerialSite(t, "renewed")
	s.kubectlApply(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: certificates.cert-manager.io}
spec:
  {group: cert-manager.io, scope: Namespaced, names: {kind: Certificate, plural: certificates},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}
`)
	served := func() error {
		_, err := s.kube.Discovery().ServerResourcesForGroupVersion("cert-manager.io/v1")
		return err
	}
	defer func() {
		check(t, s.dynamic.Resource(crdResource).Delete(t.Context(), "certificates.cert-manager.io", metav1.DeleteOptions{}))
		testenv.Eventually(t, "cert-manager's API to go", func() error { return gone(nil, served()) })
	}()
	testenv.Eventually(t, "cert-manager's API", served)
	s.kubectlApply(strings.Replace(unhooked(t, "renewed"), "name: renewed-token\n",
		"name: renewed-token\n  annotations: {cert-manager.io/certificate-name: old}\n", 1))
	s.dryRun(takeOwnership)

	s.kubectlApply("apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: old, namespace: renewed-system}")
	_, err := s.deployWith(takeOwnership)
	fails(t, err, "Secret renewed-token is renewed by cert-manager's Certificate old", "nothing was changed")
}
