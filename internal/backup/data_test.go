package backup

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

const (
	volumeSpec = "accessModes: [ReadWriteOnce], storageClassName: manual"
	claim      = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, annotations: {pv.kubernetes.io/bind-completed: 'yes'}, " +
		"ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]}, spec: {volumeName: %s, resources: {requests: {storage: 1}}, " + volumeSpec + "}}"
)

// saveAll returns the file of a deletion of the CRD.
func (f fixture) saveAll(crd *kube.CRD) string {
	deletion := f.store.NewDeletion(Run)
	_, err := deletion.Save(f.Context(), []*kube.CRD{crd})
	testenv.Must(f, err)
	testenv.Must(f, deletion.Close())
	return deletion.Path()
}

// remove deletes objects as the cluster's controllers would.
func (f fixture) remove(objects ...*unstructured.Unstructured) {
	for _, o := range objects {
		client, err := f.store.Clients.For(f.Context(), &manifest.Object{Unstructured: *o})
		testenv.Must(f, err)
		testenv.Must(f, kube.IgnoreNotFound(client.Delete(f.Context(), o.GetName(), metav1.DeleteOptions{})))
		_, err = client.Patch(f.Context(), o.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		testenv.Must(f, kube.IgnoreNotFound(err))
	}
}

func TestRestoredClaimsCanBindAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	owner := f.create("{apiVersion: API, kind: Widget, metadata: {name: db}}")
	set := f.create("{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, "+ownedBy+"}, spec: {replicas: 0, selector: {matchLabels: {a: b}}, "+
		"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}", "db", owner.GetUID())
	retained := f.create(claim, "retained", "API", "Widget", "db", owner.GetUID(), f.Namespace)
	lost := f.create(claim, "lost", "apps/v1", "StatefulSet", "db", set.GetUID(), "deleted")
	volume := f.create("{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {capacity: {storage: 1}, hostPath: {path: /data}, "+
		"claimRef: {namespace: %[1]s, name: retained, uid: %s}, "+volumeSpec+"}}", f.Namespace, retained.GetUID())

	warnings := Unsaved(t.Context(), f.store.Clients, []kube.Instance{kube.InstanceOf("Widget", owner)})
	path := f.saveAll(f.crd())
	for _, text := range []string{strings.Join(warnings, "\n"), f.log.String()} {
		testenv.Contains(t, text, "the data on their volumes is not saved", "2 PersistentVolumeClaim (lost, retained)")
	}
	f.remove(lost, retained, set, owner)

	f.mustRestore(path, "0 3 0 0 0")
	field := func(o *unstructured.Unstructured, path ...string) string {
		value, _, _ := unstructured.NestedString(f.now(o).Object, path...)
		return value
	}
	bound := field(lost, "metadata", "annotations", "pv.kubernetes.io/bind-completed")
	got := []string{field(retained, "spec", "volumeName"), field(lost, "spec", "volumeName"), bound}
	if want := []string{f.Namespace, "", ""}; fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("the claims' volumes, and the mark of a binding, are %q, want %q", got, want)
	}
	if field(volume, "spec", "claimRef", "uid") == string(retained.GetUID()) || field(volume, "spec", "claimRef", "name") != "retained" {
		t.Errorf("the volume is not kept for the restored claim: %v", f.now(volume).Object["spec"])
	}
	f.mustRestore(path, "0 0 0 3 0")
}

func TestDataIsRestoredBeforeAnOperatorSeesItsOwner(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	owner := f.create("{apiVersion: API, kind: Widget, metadata: {name: db}}")
	secret := f.create("{apiVersion: v1, kind: Secret, metadata: {name: password, "+ownedBy+"}, stringData: {k: old}}", "db", owner.GetUID())
	path := f.saveAll(f.crd())
	f.remove(secret, owner)

	secrets := f.store.Clients.Typed.CoreV1().Secrets(f.Namespace)
	before, err := secrets.List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	changes, err := secrets.Watch(t.Context(), metav1.ListOptions{ResourceVersion: before.ResourceVersion, FieldSelector: "metadata.name=password"})
	testenv.Must(t, err)
	defer changes.Stop()
	f.mustRestore(path, "0 2 0 0 0")

	// One etcd numbers the writes of all kinds.
	version := func(o metav1.Object) int {
		n, err := strconv.Atoi(o.GetResourceVersion())
		testenv.Must(t, err)
		return n
	}
	for change := range changes.ResultChan() {
		if change.Type == "ADDED" {
			if version(change.Object.(metav1.Object)) > version(f.now(owner)) {
				t.Error("the Secret was created after its owner")
			}
			break
		}
	}
	if owners := f.now(secret).GetOwnerReferences(); len(owners) != 1 || owners[0].UID != f.now(owner).GetUID() {
		t.Errorf("the Secret's owners are %v", owners)
	}
}

func TestTheDataOfAnOwnedNamespaceIsSaved(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	crd := f.create("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tenants.%s}, spec: {group: %[1]s, scope: Cluster, "+
		"names: {kind: Tenant, plural: tenants}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}", f.Group)
	testenv.Eventually(t, "the CRD to be served", func() error { return f.store.Clients.CRDServed(t.Context(), crd.GetName()) })
	tenant := f.create("{apiVersion: API, kind: Tenant, metadata: {name: team}}")
	patch := fmt.Appendf(nil, `{"metadata":{"ownerReferences":[{"apiVersion":"%s/v1","kind":"Tenant","name":"team","uid":%q}]}}`, f.Group, tenant.GetUID())
	_, err := f.store.Clients.Typed.CoreV1().Namespaces().Patch(t.Context(), f.Namespace, types.MergePatchType, patch, metav1.PatchOptions{})
	testenv.Must(t, err)
	secret := f.create("{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {k: only-copy}}")

	tenants, err := f.store.Clients.CRD(t.Context(), crd.GetName())
	testenv.Must(t, err)
	path := f.saveAll(tenants)
	testenv.Contains(t, f.log.String(), "the instances own namespaces", "1 Namespace ("+f.Namespace+")", "1 Secret (theirs)")
	f.remove(secret)
	f.mustRestore(path, "0 1 0 2 0")
	testenv.Contains(t, fmt.Sprint(f.now(secret).Object), "b25seS1jb3B5")
}

func TestASaveThatFailsLeavesNoFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.create("{apiVersion: API, kind: Widget, metadata: {name: a}}")
	unreadable := &kube.CRD{ObjectMeta: metav1.ObjectMeta{Name: "closed.example.test", Generation: 2}}
	deletion := f.store.NewDeletion(Destroy)
	// The failure must come after an object has been written.
	testenv.Must(t, deletion.saveInstances(t.Context(), f.crd(), f.store.Progress.LongStep("Saving")))
	_, err := deletion.Save(t.Context(), []*kube.CRD{unreadable})
	testenv.ErrorContains(t, err, "are not deleted", "serves no version")
	testenv.Must(t, deletion.Close())
	files, err := filepath.Glob(filepath.Join(f.store.StateDir, "saved", "*"))
	testenv.Must(t, err)
	if len(files) > 0 || strings.Contains(f.log.String(), "They are saved") {
		t.Errorf("it left %v, and said:\n%s", files, f.log)
	}
}
