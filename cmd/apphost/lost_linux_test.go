package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/environments/embedded"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

var (
	steps = flag.Int("steps", 16, "how many commands TestNothingIsLost runs")
	seed  = flag.Uint64("seed", 1, "the seed of TestNothingIsLost")
)

// colleague makes Widgets while commands come and go, and remembers each one's spec.
type colleague struct {
	widget.In
	t     *testing.T
	made  map[string]string
	count int
}

// create does nothing while there is no CRD to take a Widget.
func (c *colleague) create() {
	c.count++
	o, err := c.Widgets("v1").Create(c.t.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": c.Group + "/v1", "kind": "Widget", "metadata": map[string]any{"name": fmt.Sprint("made-", c.count)},
		"spec": map[string]any{"size": int64(c.count), "width": int64(c.count)},
	}}, metav1.CreateOptions{FieldValidation: metav1.FieldValidationIgnore})
	if err == nil {
		c.made[o.GetName()] = fmt.Sprint(o.Object["spec"])
	}
}

// missing names the Widgets that are gone, going or changed.
func (c *colleague) missing() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(c.made)) {
		o, err := c.Widgets("v1").Get(c.t.Context(), name, metav1.GetOptions{})
		if err != nil || o.GetDeletionTimestamp() != nil || fmt.Sprint(o.Object["spec"]) != c.made[name] {
			names = append(names, name)
		}
	}
	return names
}

// deleteCRD is the colleague's own doing, so what goes with it is not lost.
func (c *colleague) deleteCRD() {
	clear(c.made)
	_ = c.Client.Resource(ownership.CRDs).Delete(c.t.Context(), "widgets."+c.Group, metav1.DeleteOptions{})
	c.awaitNoCRD()
}

func (c *colleague) awaitNoCRD() {
	testenv.Eventually(c.t, "the CRD to go", func() error {
		if left, err := c.Widgets("v1").List(c.t.Context(), metav1.ListOptions{}); err == nil {
			for _, o := range left.Items {
				_, _ = c.Widgets("v1").Patch(c.t.Context(), o.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			}
		}
		if _, err := c.Client.Resource(ownership.CRDs).Get(c.t.Context(), "widgets."+c.Group, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("it is still there"), err)
		}
		return nil
	})
}

// newestFile returns the last saved file, or "".
func newestFile(t *testing.T, project string) (newest string) {
	files, err := filepath.Glob(filepath.Join(store.CacheDir(), "projects", store.AppID(project), ".apphost", "saved", "*"))
	testenv.Must(t, err)
	stamp := func(path string) string { return strings.SplitN(filepath.Base(path), ".", 3)[2] }
	for _, file := range files {
		if newest == "" || stamp(file) > stamp(newest) {
			newest = file
		}
	}
	return newest
}

func TestNothingIsLost(t *testing.T) {
	t.Parallel()
	config := ownCluster(t, embedded.WithSimulatedNodes())
	in, wire, random := widget.New(t).In(config), newTripwire(t, config), rand.New(rand.NewPCG(*seed, 0))
	elsewhere := *in.Project
	elsewhere.Namespace = metav1.NamespaceDefault
	c := &colleague{In: elsewhere.In(config), t: t, made: map[string]string{}}
	field, other := "size", "width"
	renameField := func() {
		in.Edit("deploy/crd.yaml", field, other)
		field, other = other, field
	}
	// Half of the commands are killed at one of their first writes.
	command := func(args ...string) {
		wire.start(t, in.Dir, random.IntN(2)*(1+random.IntN(6)), random.IntN(2) == 0, args...).wait()
	}
	deploy := []string{"deploy", "--image=registry.test/widget:v1", "--recover", "--take-ownership", "--yes"}
	operations := []func(){
		func() {
			c.deleteCRD()
			wire.start(t, in.Dir, 0, false, "clean", "--yes").expect(0)
			run := wire.start(t, in.Dir, 0, false, "run").ready()
			c.create()
			if random.IntN(2) == 0 {
				wire.arm(1+random.IntN(4), random.IntN(2) == 0)
			}
			run.signal([]os.Signal{syscall.SIGTERM, syscall.SIGKILL}[random.IntN(2)]).wait()
			wire.settle()
			command("clean", "--yes")
		},
		func() {
			renameField()
			command("run", "--crds=persistent", "--", "true")
		},
		func() {
			renameField()
			command(deploy...)
		},
		func() {
			renameField()
			command(append(deploy, "--allow-breaking")...)
		},
		func() {
			command(append(deploy, "--allow-breaking")...)
			c.create()
			command("destroy", "--delete-crds", "--yes", "--timeout=1s")
		},
		func() { command("run", "--", "true") },
	}

	restores := 0
	for step := range *steps {
		c.create()
		chosen := random.IntN(len(operations))
		operations[chosen]()
		wire.settle()
		awaitNoProcess(t, wire.kubeconfig)
		if len(c.missing()) == 0 {
			continue
		}
		// A killed command may have left the deletion half done.
		if crd := in.CRD(); crd != nil && (crd.GetDeletionTimestamp() != nil || strings.Contains(newestFile(t, in.Dir), ".destroy.")) {
			made := maps.Clone(c.made)
			c.deleteCRD()
			c.made = made
		}
		restores++
		wire.start(t, in.Dir, 0, false, "restore", "--yes", newestFile(t, in.Dir)).expect(0)
		if lost := c.missing(); len(lost) > 0 {
			t.Fatalf("step %d, operation %d: %v are not as they were after restoring %s", step, chosen, lost, newestFile(t, in.Dir))
		}
	}
	t.Logf("%d restores", restores)
	if restores == 0 {
		t.Error("no command removed anything, so nothing was tested")
	}
}
