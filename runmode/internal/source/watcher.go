package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/watch"
)

// Watcher says when the files of a workload's last load have changed. A nil one watches nothing.
type Watcher struct {
	report *progress.Resource
	saves  chan struct{}
	// listings holds the newest that Run has not taken yet.
	listings chan listing

	// mu is also held while the project's generate command runs.
	mu    sync.Mutex
	paths []string
	// generated is a digest of the files as that command left them, or empty.
	generated string
}

// listing finds the files of a load. That takes a go command, so it is done off the path from a save to a restart.
type listing struct {
	// read is when the load read its files.
	read time.Time
	// list may be incomplete after a broken edit. The files that were watched before then stay watched.
	list func(context.Context) (paths []string, complete bool, err error)
}

// relistDelay keeps a later listing from taking a core from the restart. Meanwhile the files of the last one stay watched.
const relistDelay = time.Second

// NewWatcher returns a watcher that does nothing until Run is called.
func NewWatcher(report *progress.Resource) *Watcher {
	return &Watcher{report: report, saves: make(chan struct{}, 1), listings: make(chan listing, 1)}
}

// Saves receives after a change. Changes that nobody has received yet count as one.
func (w *Watcher) Saves() <-chan struct{} {
	if w == nil {
		return nil
	}
	return w.saves
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	files, err := watch.New()
	if err != nil {
		w.warn(err)
		return
	}
	defer files.Close()
	var next listing
	var due <-chan time.Time
	var delay time.Duration
	for {
		select {
		case <-ctx.Done():
			return
		case next = <-w.listings:
			due = time.After(delay)
		case <-due:
			delay = relistDelay
			if err := w.update(ctx, files, next); err != nil && ctx.Err() == nil {
				w.warn(err)
			}
		case <-files.Changes():
			if !w.onlyGenerated() {
				w.notify()
			}
		}
	}
}

func (w *Watcher) warn(err error) {
	w.report.WarnOnce(fmt.Sprintf("some edits will need \"apphost restart\": %v", err))
}

func (w *Watcher) notify() {
	select {
	case w.saves <- struct{}{}:
	default:
	}
}

// follow has the watcher move on to the files of a load.
func (w *Watcher) follow(read time.Time, list func(context.Context) ([]string, bool, error)) {
	if w == nil {
		return
	}
	select {
	case <-w.listings:
	default:
	}
	w.listings <- listing{read: read, list: list}
}

func (w *Watcher) update(ctx context.Context, files *watch.Watcher, l listing) error {
	paths, complete, listErr := l.list(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	old := w.paths
	if !complete {
		paths = append(paths, old...)
	}
	slices.Sort(paths)
	w.paths = slices.Compact(paths)
	err := files.Set(w.paths)
	// A file that was not watched yet may have been saved since it was read.
	for _, path := range w.paths {
		if _, watched := slices.BinarySearch(old, path); watched {
			continue
		}
		eachFile(path, func(_ string, info fs.FileInfo) {
			if info.ModTime().After(l.read) && info.ModTime().Before(time.Now()) {
				w.notify()
			}
		})
	}
	return cmp.Or(err, listErr)
}

// ignoreWrites runs a project's generate command, which may write the watched files.
func (w *Watcher) ignoreWrites(generate func()) {
	if w == nil {
		generate()
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	generate()
	w.generated = digest(w.paths)
}

func (w *Watcher) onlyGenerated() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.generated != "" && w.generated == digest(w.paths) {
		return true
	}
	// Otherwise a save that undoes this one would be taken for the command's.
	w.generated = ""
	return false
}
