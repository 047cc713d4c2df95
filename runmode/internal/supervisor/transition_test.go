package supervisor

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/event"
)

var (
	errBad  = errors.New("bad")
	ok      = jobEnded{}
	changed = jobEnded{changed: true}
	failed  = jobEnded{err: errBad}
	away    = jobEnded{err: PassingError{errBad}}
	loaded  = loadEnded{}
)

// These are the inputs that lead to the states that the cases start from.
var (
	installed = []input{saved{}, loaded, installAllowed{}, changed}
	launching = append(slices.Clip(installed), startAllowed{})
	awaiting  = append(slices.Clip(launching), ok)
	ready     = append(slices.Clip(awaiting), becameReady{}, ok)
	crashed   = append(slices.Clip(ready), instanceEnded{err: errBad}, ok)
	halted    = append(slices.Clip(ready), stopAsked{}, ok)
)

// move is an input, and what must follow from it: the shown state, a colon and the actions.
type move struct {
	in   input
	want string
}

func TestTransitions(t *testing.T) {
	for name, c := range map[string]struct {
		from  []input
		moves []move
		// counts are restarts, reloads and crashes at the end.
		counts string
	}{
		"a first start": {nil, []move{
			{saved{}, "starting: load"}, {loaded, "starting:"}, {installAllowed{}, "starting: install"}, {changed, "starting:"},
			{startAllowed{}, "starting: start"}, {ok, "starting:"}, {becameReady{}, "starting: activate"}, {ok, "ready:"},
		}, "0 0 0"},
		"an explicit start": {installed, []move{
			{heldBack{as: event.Waiting}, "waiting:"}, {saved{}, "waiting: load"}, {loaded, "waiting: install"}, {changed, "waiting:"},
			{restartAsked{}, "building: load"}, {loaded, "building: install"}, {ok, "starting: start"},
		}, "0 0 0"},
		"an edit of the code": {ready, []move{
			{saved{}, "building: load"}, {loaded, "building: install"}, {changed, "starting: stop"}, {ok, "starting: start"},
			{ok, "starting:"}, {becameReady{}, "starting: activate"}, {ok, "ready:"},
		}, "1 1 0"},
		"an edit that needs no restart": {ready, []move{
			{saved{}, "building: load"}, {loaded, "building: install"}, {ok, "building: activate"}, {ok, "ready: tell-up-to-date"},
		}, "0 0 0"},
		"an edit that does not compile, and its undoing": {ready, []move{
			{saved{}, "building: load"}, {loadEnded{errBad}, "edit-failed: tell-not-loaded"},
			{saved{}, "building: load"}, {loaded, "building: install"}, {ok, "building: activate"}, {ok, "ready: tell-up-to-date"},
		}, "0 0 0"},
		"an edit that the cluster refuses": {ready, []move{
			{saved{}, "building: load"}, {loaded, "building: install"}, {failed, "edit-failed: tell-partly-loaded"},
		}, "0 0 0"},
		"a seed that is refused leaves the process running": {awaiting, []move{
			{becameReady{}, "starting: activate"}, {jobEnded{err: NeedsEdit(errBad)}, "edit-failed: tell-partly-loaded"},
		}, "0 0 0"},
		"webhooks that cannot be registered": {awaiting, []move{
			{becameReady{}, "starting: activate"}, {failed, "crashed: tell-crashed back-off stop"},
		}, "0 0 1"},
		"a save during a build": {ready, []move{
			{saved{}, "building: load"}, {saved{}, "building: cancel-load"}, {saved{}, "building:"},
			{loadEnded{errBad}, "building: load"}, {loaded, "building: install"},
		}, "0 0 0"},
		"a save during the wait for readiness": {awaiting, []move{
			{saved{}, "building: load"}, {loaded, "building: install"}, {changed, "starting: stop"}, {ok, "starting: start"},
		}, "1 1 0"},
		"a save during a slow launch": {launching, []move{
			{saved{}, "building: load"}, {loaded, "building: cancel-job"}, {failed, "building: install"}, {changed, "starting: start"},
		}, "1 1 0"},
		"a stop during a build": {ready, []move{
			{saved{}, "building: load"}, {stopAsked{}, "stopping: halt"}, {ok, "stopped:"}, {loaded, "stopped: install"}, {changed, "stopped:"},
		}, "0 0 0"},
		"a stop during the wait for readiness": {awaiting, []move{{stopAsked{}, "stopping: halt"}, {ok, "stopped:"}}, "0 0 0"},
		"a stop during a launch that succeeds all the same": {launching, []move{
			{stopAsked{}, "stopping: cancel-job"}, {ok, "stopping: halt"}, {ok, "stopped:"},
		}, "0 0 0"},
		"a stop before start-up has come to it": {installed, []move{{stopAsked{}, "stopped:"}, {startAllowed{}, "stopped:"}}, "0 0 0"},
		"a stop after a crash removes the webhooks": {crashed, []move{
			{stopAsked{}, "stopping: halt"}, {ok, "stopped:"}, {backoffPassed{}, "stopped:"},
		}, "0 0 1"},
		"a crash": {ready, []move{
			{instanceEnded{err: errBad}, "crashed: tell-crashed back-off stop"}, {ok, "crashed:"}, {backoffPassed{}, "starting: start"},
		}, "1 0 1"},
		"a save after a crash does not wait": {crashed, []move{
			{saved{}, "crashed: load"}, {loaded, "crashed: install"}, {ok, "starting: start"},
		}, "1 1 1"},
		"a crash does not hide an edit that the cluster refused": {ready, []move{
			{saved{}, "building: load"}, {loaded, "building: install"}, {failed, "edit-failed: tell-partly-loaded"},
			{instanceEnded{err: errBad}, "crashed: tell-crashed back-off stop"}, {ok, "crashed:"}, {backoffPassed{}, "starting: start"},
			{ok, "starting:"}, {becameReady{}, "starting: activate"}, {ok, "edit-failed:"},
		}, "1 0 1"},
		"an edit is tried again while the cluster is away": {ready, []move{
			{saved{}, "building: load"}, {loaded, "building: install"}, {away, "edit-failed: retry-later tell-partly-loaded"},
			{retryPassed{}, "building: install"}, {away, "edit-failed: retry-later"},
			{retryPassed{}, "building: install"}, {changed, "starting: stop"},
		}, "0 0 0"},
		"a stop that left the webhooks is tried again": {ready, []move{
			{stopAsked{}, "stopping: halt"}, {failed, "stopped:"}, {stopAsked{}, "stopping: halt"}, {ok, "stopped:"}, {stopAsked{}, "stopped:"},
		}, "0 0 0"},
		"a failed build does not cancel the restart after a lost cluster Lease": {ready, []move{
			{saved{}, "building: load"}, {reinstallAsked{}, "building:"}, {loadEnded{errBad}, "building: tell-not-loaded install"},
			{ok, "starting: stop"},
		}, "0 0 0"},
		"a crash that start-up waits for is not tried again": {installed, []move{
			{startAllowed{awaited: true}, "starting: start"}, {ok, "starting:"}, {instanceEnded{err: errBad}, "crashed: stop"}, {ok, "crashed:"},
		}, "0 0 1"},
		"a restart whose build fails leaves it stopped": {halted, []move{
			{restartAsked{}, "building: load"}, {loadEnded{errBad}, "stopped: tell-not-loaded"},
		}, "0 0 0"},
		"a task runs again only for a changed program": {awaiting, []move{
			{instanceEnded{}, "completed: stop"}, {ok, "completed:"},
			{saved{}, "building: load"}, {loaded, "building: install"}, {ok, "completed:"},
			{saved{}, "building: load"}, {loaded, "building: install"}, {changed, "starting: start"},
		}, "1 1 0"},
		"health": {ready, []move{
			{probed{errBad}, "unhealthy: tell-unhealthy"}, {probed{errors.New("worse")}, "unhealthy:"}, {probed{}, "ready: tell-recovered"},
		}, "0 0 0"},
		"a leader Lease": {awaiting, []move{
			{probed{errBad}, "starting:"}, {probed{StandbyError("held")}, "standby: tell-unhealthy"}, {becameReady{}, "starting: activate"},
		}, "0 0 0"},
		"a lost cluster Lease":                                {ready, []move{{reinstallAsked{}, "building: install"}, {ok, "starting: stop"}, {ok, "starting: start"}}, "1 0 0"},
		"a lost cluster Lease starts nothing that is stopped": {halted, []move{{reinstallAsked{}, "stopped: install"}, {ok, "stopped:"}}, "0 0 0"},
	} {
		t.Run(name, func(t *testing.T) {
			s := after(c.from)
			for i, m := range c.moves {
				var actions []action
				s, actions = next(s, m.in)
				shown, _ := s.shown()
				got := []string{string(shown) + ":"}
				for _, a := range actions {
					got = append(got, string(a.verb))
				}
				if strings.Join(got, " ") != m.want {
					t.Fatalf("move %d, %#v, gives %q, want %q", i, m.in, got, m.want)
				}
			}
			if got := fmt.Sprint(max(s.starts-1, 0), s.reloads, s.crashes); got != c.counts {
				t.Errorf("restarts, reloads and crashes are %s, want %s", got, c.counts)
			}
		})
	}
}

func after(inputs []input) (s state) {
	for _, in := range inputs {
		s, _ = next(s, in)
	}
	return s
}

func TestBackOffGrowsUntilAnInstanceHasRunForAWhile(t *testing.T) {
	s, got := after(awaiting), ""
	for i := range 10 {
		s, _ = next(s, instanceEnded{err: errBad, steady: i == 9})
		got += s.backoff.String() + " "
		for _, in := range []input{ok, backoffPassed{}, ok} {
			s, _ = next(s, in)
		}
	}
	if want := "250ms 500ms 1s 2s 4s 8s 16s 30s 30s 250ms "; got != want {
		t.Errorf("got %s", got)
	}
}

// world plays the worker: it answers the actions, in any order and with any result.
type world struct {
	t      *testing.T
	random *rand.Rand
	state  state
	trace  []input

	loading, alive, isReady, timer bool
	job                            verb
	// source counts saves. The others are the source as it was loaded, installed and started.
	source, reading, newest, installing, inCluster, running int
}

func (w *world) feed(in input) {
	w.trace = append(w.trace, in)
	var actions []action
	w.state, actions = next(w.state, in)
	for _, a := range actions {
		switch a.verb {
		case load:
			w.require(!w.loading, "two loads at once")
			w.loading, w.reading = true, w.source
		case install, start, activate, stop, halt:
			w.require(w.job == "", "two jobs at once")
			w.require(a.verb != start || !w.alive, "two instances at once")
			w.job, w.installing = a.verb, w.newest
		case backOff:
			w.timer = true
		}
	}
}

func (w *world) require(holds bool, otherwise string) {
	if !holds {
		w.t.Fatalf("%s, after %#v\nin the state %+v", otherwise, w.trace, w.state)
	}
}

// advance ends one thing that is under way, and reports false if there is none.
func (w *world) advance(err error) bool {
	var possible []func()
	offer := func(due bool, do func()) {
		if due {
			possible = append(possible, do)
		}
	}
	followed := w.alive && !w.state.exited && w.job != stop && w.job != halt
	offer(w.loading, func() { w.endLoad(err) })
	offer(w.job != "", func() { w.endJob(err) })
	offer(w.timer, func() { w.timer = false; w.feed(backoffPassed{}) })
	offer(followed && !w.isReady, func() { w.isReady = true; w.feed(becameReady{}) })
	offer(followed && err != nil, func() { w.feed(instanceEnded{err: err}) })
	if len(possible) > 0 {
		possible[w.random.IntN(len(possible))]()
	}
	return len(possible) > 0
}

func (w *world) endLoad(err error) {
	w.loading = false
	if err == nil {
		w.newest = w.reading
	}
	w.feed(loadEnded{err})
}

func (w *world) endJob(err error) {
	ended := w.job
	w.job = ""
	switch {
	case ended == stop || ended == halt:
		w.alive = false
	case ended == install && err == nil:
		w.inCluster = w.installing
	case ended == start:
		w.alive, w.isReady, w.running = err == nil, false, w.inCluster
	}
	w.feed(jobEnded{err: err, changed: w.installing != w.running})
}

func TestASaveOrAStopAlwaysGetsThrough(t *testing.T) {
	for seed := range uint64(3000) {
		w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), source: 1}
		for _, in := range []input{saved{}, installAllowed{}, startAllowed{}} {
			w.feed(in)
		}
		for range w.random.IntN(40) {
			switch n := w.random.IntN(12); n {
			case 0, 1, 2, 3:
				w.source++
				w.feed([]input{saved{}, stopAsked{}, restartAsked{}, reinstallAsked{}}[n])
			case 4, 5:
				w.advance(errBad)
			default:
				w.advance(nil)
			}
		}
		w.source++
		last := []input{saved{}, stopAsked{}, restartAsked{}}[seed%3]
		w.feed(last)
		for steps := 0; w.advance(nil); steps++ {
			w.require(steps < 50, "it never comes to rest")
		}
		shown, _ := w.state.shown()
		if last == (stopAsked{}) || (last == (saved{}) && w.state.intent == stopped) {
			done, _ := stopOutcome(w.state)
			w.require(done && !w.alive && !w.state.active && shown == event.Stopped, "it has not stopped")
		} else {
			done, err := restartOutcome(w.state)
			w.require(done && err == nil && w.alive && w.running == w.source && shown == event.Ready, "the last save is not running")
		}
	}
}
