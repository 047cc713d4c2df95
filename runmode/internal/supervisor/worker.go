package supervisor

import (
	"context"
	"time"
)

// deactivateTimeout keeps a silent cluster from holding up a stop.
const deactivateTimeout = 5 * time.Second

// worker carries out actions. Its fields belong to the supervisor's goroutine: the goroutines
// that it starts hand back a result, a function that the supervisor calls to get the input.
type worker struct {
	workload Workload
	versions versions
	instance Instance // nil while none runs
	results  chan func() input

	// tasks counts the goroutines whose last result has not come back.
	tasks int
	// Each of these cancels the last task of its kind.
	cancelLoad, cancelJob, cancelFollow, cancelBackoff, cancelRetry context.CancelFunc
}

func newWorker(workload Workload) *worker {
	none := func() {}
	return &worker{
		workload: workload, results: make(chan func() input),
		cancelLoad: none, cancelJob: none, cancelFollow: none, cancelBackoff: none, cancelRetry: none,
	}
}

func (w *worker) do(ctx context.Context, a action) {
	switch a.verb {
	case load:
		w.cancelLoad = w.spawn(ctx, w.load)
	case cancelLoad:
		w.cancelLoad()
	case install:
		w.install(ctx)
	case start:
		w.start(ctx)
	case activate:
		version := w.versions.installed
		w.cancelJob = w.spawn(ctx, func(ctx context.Context) func() input {
			return ended(version.Activate(ctx))
		})
	case stop, halt:
		w.stop(ctx, a.verb == halt)
	case cancelJob:
		w.cancelJob()
	case backOff:
		w.cancelBackoff()
		w.cancelBackoff = w.after(ctx, a.delay, backoffPassed{})
	case retryLater:
		w.cancelRetry()
		w.cancelRetry = w.after(ctx, a.delay, retryPassed{})
	}
}

func (w *worker) after(ctx context.Context, delay time.Duration, in input) context.CancelFunc {
	return w.notify(ctx, func(ctx context.Context, post func(input)) {
		if pause(ctx, delay) {
			post(in)
		}
	})
}

func ended(err error) func() input {
	return func() input { return jobEnded{err: err} }
}

func (w *worker) load(ctx context.Context) func() input {
	version, err := w.workload.Load(ctx)
	return func() input {
		if err == nil {
			w.versions.add(version)
		}
		return loadEnded{err: err}
	}
}

func (w *worker) install(ctx context.Context) {
	version := w.versions.loaded
	w.versions.installing = version
	w.cancelJob = w.spawn(ctx, func(ctx context.Context) func() input {
		err := version.Install(ctx)
		return func() input {
			if err == nil {
				w.versions.installed = version
			}
			return jobEnded{err: err, changed: w.versions.changed()}
		}
	})
}

func (w *worker) start(run context.Context) {
	version := w.versions.installed
	w.versions.started = version
	w.cancelJob = w.spawn(run, func(ctx context.Context) func() input {
		instance, err := version.Start(ctx)
		return func() input {
			if err == nil {
				w.instance = instance
				w.cancelFollow = w.notify(run, func(ctx context.Context, post func(input)) { follow(ctx, instance, post) })
			}
			return jobEnded{err: err}
		}
	})
}

func (w *worker) stop(ctx context.Context, deactivate bool) {
	w.cancelFollow()
	instance, version := w.instance, w.versions.installed
	w.cancelJob = w.spawn(ctx, func(ctx context.Context) func() input {
		var err error
		if deactivate {
			// First, or the cluster would call a process that has gone.
			limited, cancel := context.WithTimeout(ctx, deactivateTimeout)
			defer cancel()
			err = version.Deactivate(limited)
		}
		if instance != nil {
			instance.Stop()
		}
		return func() input {
			w.instance = nil
			return jobEnded{err: err}
		}
	})
}

// spawn runs a task whose result always comes back, even after it was cancelled.
func (w *worker) spawn(ctx context.Context, task func(context.Context) func() input) context.CancelFunc {
	ctx, cancel := context.WithCancel(ctx)
	w.tasks++
	go func() {
		defer cancel()
		result := task(ctx)
		w.results <- func() input {
			w.tasks--
			return result()
		}
	}()
	return cancel
}

// notify runs a task that may post any number of inputs. None of them counts once it is cancelled.
func (w *worker) notify(ctx context.Context, task func(context.Context, func(input))) context.CancelFunc {
	ctx, cancel := context.WithCancel(ctx)
	post := func(in input) {
		w.results <- func() input {
			if ctx.Err() != nil {
				return nil
			}
			return in
		}
	}
	w.spawn(ctx, func(context.Context) func() input {
		task(ctx, post)
		return func() input { return nil }
	})
	return cancel
}

// wait returns once all tasks have ended. It takes in their results, so that an instance that was just started is not lost.
func (w *worker) wait() {
	for w.tasks > 0 {
		(<-w.results)()
	}
}
