package supervisor

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// standIn is a workload whose source is a word that says how it behaves.
type standIn struct {
	saves        chan struct{}
	source       atomic.Value
	sick         atomic.Bool
	alive, files atomic.Int32
}

func (w *standIn) Saves() <-chan struct{} { return w.saves }

func (w *standIn) Load(ctx context.Context) (Version, error) {
	word, _ := w.source.Load().(string)
	switch word {
	case "endless-build":
		<-ctx.Done()
		return nil, ctx.Err()
	case "broken":
		return nil, errors.New("it does not compile")
	}
	w.files.Add(1)
	return &standInVersion{standIn: w, word: word}, nil
}

type standInVersion struct {
	*standIn
	word string
}

func (v *standInVersion) Fingerprint() string              { return v.word }
func (v *standInVersion) Describe(*event.Resource)         {}
func (v *standInVersion) Install(context.Context) error    { return nil }
func (v *standInVersion) Activate(context.Context) error   { return nil }
func (v *standInVersion) Deactivate(context.Context) error { return nil }
func (v *standInVersion) Discard()                         { v.files.Add(-1) }

func (v *standInVersion) Start(ctx context.Context) (Instance, error) {
	if v.word == "late-launch" {
		<-ctx.Done()
	}
	v.alive.Add(1)
	return &standInInstance{v}, nil
}

type standInInstance struct{ *standInVersion }

func (i *standInInstance) Describe(status *event.Resource) { status.Namespace = i.word }
func (i *standInInstance) ReadyTimeout() time.Duration     { return time.Minute }
func (i *standInInstance) Done() <-chan struct{}           { return nil }
func (i *standInInstance) Failure(bool) error              { return nil }
func (i *standInInstance) Stop()                           { i.alive.Add(-1) }

func (i *standInInstance) Ready(context.Context) error {
	if i.word == "never-ready" {
		return errors.New("its port is closed")
	}
	return nil
}

func (i *standInInstance) Health(context.Context) error {
	if i.sick.Load() {
		return errors.New("no answer")
	}
	return nil
}

type fixture struct {
	*Supervisor
	*standIn
	t       *testing.T
	journal *event.Journal
}

// supervise installs a first version, and checks at the end that no instance was lost.
func supervise(t *testing.T, word string) fixture {
	reporter, w := progress.New(io.Discard), &standIn{saves: make(chan struct{})}
	w.source.Store(word)
	s := New(w, event.Resource{Name: "op", Controllable: true}, reporter.Resource(event.KindOperator, "op"))
	go s.Run(t.Context())
	t.Cleanup(func() {
		<-s.ended
		s.Close()
		if w.alive.Load() != 0 {
			t.Errorf("%d instances were left", w.alive.Load())
		}
	})
	f := fixture{Supervisor: s, standIn: w, t: t, journal: reporter.Journal()}
	f.must(s.Install(t.Context()))
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) save(word string) {
	f.source.Store(word)
	f.saves <- struct{}{}
}

// shows checks the status once all goroutines are idle. No time passes, so no timeout can have helped.
func (f fixture) shows(state event.State, running, message string) {
	f.t.Helper()
	synctest.Wait()
	status, _ := f.journal.Status()
	if got := status.Resources[0]; got.State != state || got.Namespace != running || !strings.Contains(got.Message, message) {
		f.t.Fatalf("the status is %+v, want %s with %q running and %q", got, state, running, message)
	}
}

func TestSavesAndStopsOvertakeBuildsAndWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := supervise(t, "first")
		f.must(f.Start(t.Context()))
		f.save("endless-build")
		f.shows(event.Building, "first", "")
		f.save("broken")
		f.shows(event.EditFailed, "first", "does not compile")
		f.save("never-ready")
		f.shows(event.Starting, "never-ready", "")
		f.save("second")
		f.shows(event.Ready, "second", "")
		if f.files.Load() != 1 {
			t.Errorf("the files of %d versions are kept", f.files.Load())
		}

		for _, slow := range []string{"endless-build", "never-ready", "late-launch"} {
			f.source.Store(slow)
			var restart sync.WaitGroup
			restart.Go(func() {
				if err := f.Restart(t.Context()); err == nil {
					t.Errorf("%s: a restart that was stopped succeeded", slow)
				}
			})
			synctest.Wait()
			f.must(f.Stop(t.Context()))
			f.shows(event.Stopped, "", "apphost restart op")
			restart.Wait()
		}
	})
}

func TestTheEndOfTheRunLosesNoInstanceThatWasBeingLaunched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := supervise(t, "late-launch")
		f.must(f.StartLater(t.Context()))
		f.shows(event.Starting, "", "")
	})
}

func TestAStartThatTimesOutNamesItsObstacle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := supervise(t, "never-ready").Start(t.Context())
		if want := `operator "op": it was not ready after 1m0s: its port is closed`; err == nil || err.Error() != want {
			t.Errorf("got %v", err)
		}
	})
}

func TestHealthIsCheckedAfterTheStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := supervise(t, "first")
		f.must(f.Start(t.Context()))
		for _, state := range []event.State{event.Unhealthy, event.Ready} {
			f.sick.Store(state == event.Unhealthy)
			time.Sleep(healthInterval + confirmTime)
			f.shows(state, "first", "")
		}
	})
}
