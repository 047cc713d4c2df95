package cluster

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// presence is a run in a cluster, with its guard, and none of its processes.
type presence struct {
	widget.In
	owner *ownership.Run
	guard *Guard
}

// install creates copies of the widget's CRD, of which the first has the widget's own name.
func install(t testing.TB, config *rest.Config, copies int) presence {
	in := widget.New(t).In(testenv.Config(t))
	owner, err := ownership.New(config, in.Namespace)
	testenv.Must(t, err)
	store := backup.Store{StateDir: t.TempDir(), Environment: "dev", Clients: owner.Clients(), Progress: progress.New(io.Discard)}
	p := presence{In: in, owner: owner, guard: NewGuard(store, backup.Run)}
	owner.Guard = p.guard
	objects, err := manifest.Parse([]byte(in.Read("deploy/crd.yaml")), "crd.yaml")
	testenv.Must(t, err)
	first, err := manifest.As[kube.CRD](objects[0])
	testenv.Must(t, err)
	crds := []*kube.CRD{first}
	for i := 1; i < copies; i++ {
		crd := first.DeepCopy()
		crd.Spec.Names.Kind, crd.Spec.Names.Plural = fmt.Sprint("K", i), fmt.Sprint("k", i)
		crd.Name = crd.Spec.Names.Plural + "." + in.Group
		crds = append(crds, crd)
	}
	_, err = crdlifecycle.Join(owner).Apply(t.Context(), crdlifecycle.Ephemeral, crds)
	testenv.Must(t, err)
	return p
}

func (p presence) widgets(t testing.TB, count int, finalizers string) []*manifest.Object {
	const text = "{apiVersion: %s/v1, kind: Widget, metadata: {name: w, namespace: default, finalizers: [%s]}, spec: {size: 7}}"
	template, err := manifest.Parse(fmt.Appendf(nil, text, p.Group, finalizers), "seed.yaml")
	testenv.Must(t, err)
	objects := make([]*manifest.Object, count)
	for i := range objects {
		objects[i] = template[0].Clone()
		objects[i].SetName(fmt.Sprint("w", i))
	}
	return objects
}

// fill creates instances as somebody other than the run.
func (p presence) fill(t testing.TB, count int, finalizers string) {
	p.Namespace = metav1.NamespaceDefault
	var group errgroup.Group
	group.SetLimit(kube.Parallel)
	for _, o := range p.widgets(t, count, finalizers) {
		group.Go(func() error {
			_, err := p.Widgets("v1").Create(t.Context(), &o.Unstructured, metav1.CreateOptions{})
			return err
		})
	}
	testenv.Must(t, group.Wait())
}

func (p presence) leave(t testing.TB) ownership.Report {
	report, err := p.owner.Close(t.Context())
	testenv.Must(t, err)
	testenv.Must(t, p.guard.Close(nil))
	return report
}

func TestTeardownClearsMoreThanAPageOfFinalizers(t *testing.T) {
	t.Parallel()
	p := install(t, testenv.Config(t), 1)
	p.fill(t, 600, "a.test/b")
	if report := p.leave(t); len(report.Skipped) != 600 || p.CRD() != nil {
		t.Errorf("%d finalizers were reported, or the CRD was left", len(report.Skipped))
	}
}

func TestTeardownRemovesManyCRDsThatNobodyHasListed(t *testing.T) {
	t.Parallel()
	if report := install(t, testenv.Config(t), 40).leave(t); len(report.Removed) != 40 {
		t.Errorf("%d CRDs were removed", len(report.Removed))
	}
}

var sizes = []struct {
	count      int
	finalizers string
}{{500, "a.test/b"}, {5000, "a.test/b"}, {50_000, ""}}

const roundTrip = 50 * time.Millisecond

// BenchmarkTeardown saves and deletes other people's instances. Run it with -benchtime=1x.
func BenchmarkTeardown(b *testing.B) {
	for _, size := range sizes {
		b.Run(fmt.Sprint(size.count), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				p := install(b, testenv.Distant(b, testenv.Config(b), roundTrip), 1)
				p.fill(b, size.count, size.finalizers)
				measured(b, func() { p.leave(b) })
			}
		})
	}
}

func BenchmarkSeed(b *testing.B) {
	for _, size := range sizes[:2] {
		b.Run(fmt.Sprint(size.count), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				p := install(b, testenv.Distant(b, testenv.Config(b), roundTrip), 1)
				creator, seeds := ownership.Creator{Clients: p.owner.Clients(), Owner: p.owner}, p.widgets(b, size.count, size.finalizers)
				measured(b, func() {
					testenv.Must(b, creator.CreateAll(b.Context(), seeds, "", ownership.Update, func(*manifest.Object, ownership.Outcome) {}))
				})
				b.StopTimer()
				p.leave(b)
				b.StartTimer()
			}
		})
	}
}

// measured times work, and reports the most memory that this process held meanwhile. That includes the delaying proxy's.
func measured(b *testing.B, work func()) {
	debug.FreeOSMemory()
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	var peak atomic.Uint64
	go func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			peak.Store(max(peak.Load(), stats.Sys-stats.HeapReleased))
		}
	}()
	b.StartTimer()
	work()
	b.ReportMetric(float64(peak.Load())/1e6, "peak-MB")
}
