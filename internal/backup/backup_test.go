package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type fixture struct {
	testing.TB
	widget.In
	store Store
	log   *testenv.Output
}

// newFixture installs the widget's CRD and namespace as a user would.
func newFixture(t testing.TB) fixture {
	clients, err := kube.NewClients(testenv.Config(t))
	testenv.Must(t, err)
	f := fixture{TB: t, In: widget.New(t).In(clients.Config), log: &testenv.Output{}}
	f.store = Store{
		StateDir: t.TempDir(), HostFlags: []string{"--apphost=/my code"}, Environment: "dev", Clients: clients, Progress: progress.New(f.log),
	}
	f.Apply("deploy/crd.yaml")
	_, err = clients.EnsureNamespace(t.Context(), f.Namespace, nil)
	testenv.Must(t, err)
	testenv.Eventually(t, "the CRD to be served", func() error { return clients.CRDServed(t.Context(), "widgets."+f.Group) })
	return f
}

func (f fixture) crd() *kube.CRD {
	crd, err := f.store.Clients.CRD(f.Context(), "widgets."+f.Group)
	testenv.Must(f, err)
	return crd
}

// create takes a manifest in which API stands for the widget's API version.
func (f fixture) create(text string, args ...any) *unstructured.Unstructured {
	objects, err := manifest.Parse([]byte(strings.ReplaceAll(fmt.Sprintf(text, args...), ": API", ": "+f.Group+"/v1")), "test")
	testenv.Must(f, err)
	objects[0].SetNamespace(f.Namespace)
	client, err := f.store.Clients.For(f.Context(), objects[0])
	testenv.Must(f, err)
	created, err := client.Create(f.Context(), &objects[0].Unstructured, metav1.CreateOptions{})
	testenv.Must(f, err)
	return created
}

func (f fixture) now(o *unstructured.Unstructured) *unstructured.Unstructured {
	f.Helper()
	found, err := f.store.Clients.Get(f.Context(), &manifest.Object{Unstructured: *o})
	testenv.Must(f, err)
	return found
}

func (f fixture) deleteCRD() {
	crd := f.crd()
	testenv.Must(f, f.store.Clients.CRDs.Delete(f.Context(), crd.Name, metav1.DeleteOptions{}))
	_, err := f.store.Clients.DrainCRD(f.Context(), crd, nil)
	testenv.Must(f, err)
}

func (f fixture) restore(path string) (Result, error) {
	saved, err := Open(path)
	testenv.Must(f, err)
	return f.store.Restore(f.Context(), saved)
}

func (f fixture) mustRestore(path, want string) {
	f.Helper()
	result, err := f.restore(path)
	testenv.Must(f, err)
	if got := fmt.Sprint(len(result.CRDs), result.Created, result.Updated, result.Unchanged, result.Newer); got != want {
		f.Fatalf("CRDs, created, updated, unchanged and newer are %s, want %s", got, want)
	}
}

const ownedBy = "ownerReferences: [{apiVersion: API, kind: Widget, name: %s, uid: %s}]"

func TestWhatADeletionTakesAlongComesBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.store.Progress.Conceal("hunter2")
	parent := f.create("{apiVersion: API, kind: Widget, metadata: {name: z-parent, labels: {a: b}, finalizers: [a.test/b]}, spec: {size: 9007199254740993}}")
	_, err := f.Widgets("v1").Patch(t.Context(), "z-parent", types.MergePatchType, []byte(`{"status":{"seen":"yes"}}`), metav1.PatchOptions{}, "status")
	testenv.Must(t, err)
	child := f.create("{apiVersion: API, kind: Widget, metadata: {name: child, "+ownedBy+"}}", parent.GetName(), parent.GetUID())
	secret := f.create("{apiVersion: v1, kind: Secret, metadata: {name: owned, "+ownedBy+"}, stringData: {k: only-copy}}", "child", child.GetUID())
	f.create("{apiVersion: v1, kind: Secret, metadata: {name: derived, "+ownedBy+"}, stringData: {k: hunter2}}", "child", child.GetUID())
	f.create("{apiVersion: v1, kind: Secret, metadata: {name: unrelated}}")

	deletion := f.store.NewDeletion(Run)
	tally, err := deletion.Save(t.Context(), []*kube.CRD{f.crd()})
	testenv.Must(t, err)
	if tally.Total != 3 || tally.Outside([]string{f.Namespace}) || !tally.Outside(nil) {
		t.Errorf("it counted:\n%s", &tally)
	}
	path := deletion.Path()
	testenv.Contains(t, f.log.String(), "deletes 3 objects", f.Namespace+": 2 Widget (child, z-parent)", f.Namespace+": 1 Secret (owned)",
		"derived goes too", "apphost restore '--apphost=/my code' "+path)
	late := f.create("{apiVersion: API, kind: Widget, metadata: {name: late}, spec: {size: 1}}")
	f.deleteCRD()
	testenv.Must(t, deletion.Close())
	testenv.Contains(t, f.log.String(), "somebody created 1 object while")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	testenv.Must(t, kube.IgnoreNotFound(f.store.Clients.Typed.CoreV1().Secrets(f.Namespace).Delete(t.Context(), "owned", metav1.DeleteOptions{})))

	f.mustRestore(path, "1 4 0 0 0")
	testenv.Contains(t, fmt.Sprint(f.now(parent).Object), "size:9007199254740993", "seen:yes", "finalizers:[a.test/b]", "labels:map[a:b]")
	if f.now(child).GetOwnerReferences()[0].UID != f.now(parent).GetUID() || f.now(secret).GetOwnerReferences()[0].UID != f.now(child).GetUID() {
		t.Error("an object names its owner by the old UID, for which the garbage collector would delete it")
	}
	testenv.Contains(t, fmt.Sprint(f.now(secret).Object), "b25seS1jb3B5")

	_, err = f.Widgets("v1").Patch(t.Context(), "late", types.MergePatchType, []byte(`{"spec":{"size":2}}`), metav1.PatchOptions{})
	testenv.Must(t, err)
	f.mustRestore(path, "0 0 0 3 1")
	testenv.Contains(t, fmt.Sprint(f.now(late).Object), "size:2")
}

func TestRestoringPrunedFieldsSavesThePresentOnes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	o := f.create("{apiVersion: API, kind: Widget, metadata: {name: a}, spec: {size: 42}}")
	file := f.store.NewFile(Schema)
	testenv.Must(t, file.Add(t.Context(), f.crd(), o))
	testenv.Must(t, file.Close())
	f.Edit("deploy/crd.yaml", "size: {type: integer}", "colour: {type: string}")
	f.Apply("deploy/crd.yaml")
	testenv.Eventually(t, "the new schema to hold", func() error {
		options := metav1.PatchOptions{FieldValidation: strict}
		_, err := f.Widgets("v1").Patch(t.Context(), "a", types.MergePatchType, []byte(`{"spec":{"colour":"red"}}`), options)
		return err
	})

	f.mustRestore(file.Path(), "1 0 1 0 0")
	testenv.Contains(t, fmt.Sprint(f.now(o).Object), "spec:map[size:42]")
	undo, err := filepath.Glob(filepath.Join(f.store.StateDir, "saved", "dev.restore.*"))
	testenv.Must(t, err)
	f.mustRestore(undo[0], "1 0 1 0 0")
	testenv.Contains(t, fmt.Sprint(f.now(o).Object), "spec:map[colour:red]")
}

func TestARestoreThatWouldDropAFieldFails(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	o := f.create("{apiVersion: API, kind: Widget, metadata: {name: a}, spec: {size: 42}}")
	o.SetName("b")
	o.Object["spec"] = map[string]any{"fromAnotherBranch": true}
	file := f.store.NewFile(Run)
	testenv.Must(t, file.Add(t.Context(), f.crd(), o))
	testenv.Must(t, file.Close())
	result, err := f.restore(file.Path())
	testenv.ErrorContains(t, err, "1 object could not be restored", "fromAnotherBranch")
	if result.Failed != 1 || f.now(o) != nil {
		t.Errorf("the result is %+v", result)
	}
}

func TestNothingIsApprovedThatCannotBeSaved(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.create("{apiVersion: API, kind: Widget, metadata: {name: a}}")
	testenv.Must(t, os.WriteFile(filepath.Join(f.store.StateDir, "saved"), nil, 0o600))
	deletion := f.store.NewDeletion(Run)
	defer deletion.Close()
	for range 2 {
		_, err := deletion.Save(t.Context(), []*kube.CRD{f.crd()})
		testenv.ErrorContains(t, err, "are not deleted", "cannot be saved", "saved: not a directory")
	}
}

func TestOnlyTheNewestFilesOfAReasonAreKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	o := f.create("{apiVersion: API, kind: Widget, metadata: {name: a}}")
	save := func(reason Reason) string {
		file := f.store.NewFile(reason)
		testenv.Must(t, file.Add(t.Context(), nil, o))
		testenv.Must(t, file.Close())
		return file.Path()
	}
	destroyed, last := save(Destroy), ""
	for range keptFiles + 3 {
		last = save(Run)
	}
	kept, _ := filepath.Glob(filepath.Join(f.store.StateDir, "saved", "*"))
	testenv.Contains(t, strings.Join(kept, "\n"), destroyed, last)
	if len(kept) != keptFiles+1 {
		t.Errorf("%d files are kept", len(kept))
	}
}

// The first case is the stored format, version 1. It must open in every later release.
func TestOpen(t *testing.T) {
	const header = `# apphost-saved: {"format":1,"environment":"dev","reason":"run","cluster":"c"}` + "\n"
	const object = "---\n" + `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","uid":"1"}}` + "\n"
	for name, c := range map[string]struct{ text, fails string }{
		"as written":            {text: header + object + object},
		"as an editor saved it": {text: "\ufeff" + strings.ReplaceAll(header+object+"---\n# a note\n", "\n", "\r\n")},
		"reformatted":           {text: header + "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, uid: '1'}"},
		"cut short":             {text: header + object + object[:30], fails: "document 2 is damaged"},
		"of a newer release":    {text: strings.Replace(header, ":1", ":2", 1), fails: "format 2"},
		"somebody else's":       {text: object, fails: "not a file that apphost saved"},
		"empty":                 {fails: "not a file that apphost saved"},
		"with no UID to go by":  {text: header + strings.Replace(object, "uid", "x", 1), fails: "no metadata.uid"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "saved.yaml")
			testenv.Must(t, os.WriteFile(path, []byte(c.text), 0o600))
			saved, err := Open(path)
			if c.fails != "" {
				testenv.ErrorContains(t, err, c.fails)
				return
			}
			testenv.Must(t, err)
			var names []string
			testenv.Must(t, saved.each(func(o *unstructured.Unstructured) error {
				names = append(names, o.GetName())
				return nil
			}))
			if saved.Environment != "dev" || fmt.Sprint(names) != "[a]" {
				t.Errorf("read %+v with %q", saved.Header, names)
			}
		})
	}
}
