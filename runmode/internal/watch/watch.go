// Package watch reports when an operator's source files or manifests change.
package watch

import (
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// quiet is how long the files must rest, so that one save is one change.
	quiet = 30 * time.Millisecond
	// maxDelay keeps a folder that never rests from hiding a change.
	maxDelay = time.Second
	// checkInterval is how soon a folder is missed that was moved along with one above it, which the system does not report.
	checkInterval = 500 * time.Millisecond
)

// Watcher watches a set of paths. The system's events only say when to look:
// comparing the files with the last look says whether anything changed, so an
// event that is dropped, or a folder that is replaced, loses nothing.
type Watcher struct {
	system  *fsnotify.Watcher
	changes chan struct{}
	done    chan struct{}

	mu    sync.Mutex
	seen  map[string]files // by watched path
	armed folders
}

// New starts a watcher with nothing to watch.
func New() (*Watcher, error) {
	system, err := fsnotify.NewBufferedWatcher(256)
	if err != nil {
		return nil, explain("files", err)
	}
	w := &Watcher{system: system, changes: make(chan struct{}, 1), done: make(chan struct{})}
	go w.listen()
	return w, nil
}

// Set replaces the watched paths, which need not exist yet. A path is a file,
// a folder of Go, YAML or JSON files, or a pattern for the files of one folder,
// such as assets/*. Subfolders are not included. After an error, the paths
// that could be watched are.
func (w *Watcher) Set(paths []string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	next := make(map[string]files, len(paths))
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		next[path] = w.seen[path]
	}
	w.seen = next
	err := w.arm()
	for path, last := range w.seen {
		// A path that stays keeps its last look, against which a pending change still shows.
		if last == nil {
			w.seen[path] = scan(path)
		}
	}
	return err
}

// Changes receives after a change. Changes that nobody has received yet count as one.
func (w *Watcher) Changes() <-chan struct{} { return w.changes }

// Close stops watching.
func (w *Watcher) Close() {
	_ = w.system.Close()
	<-w.done
}

func (w *Watcher) listen() {
	defer close(w.done)
	check := time.NewTicker(checkInterval)
	defer check.Stop()
	var (
		due     <-chan time.Time
		latest  time.Time
		written bool
	)
	for {
		select {
		case event, open := <-w.system.Events:
			if !open {
				return
			}
			known := w.knows(event.Name)
			if !known && (event.Op == fsnotify.Chmod || event.Op == fsnotify.Write && !w.knowsName(filepath.Base(event.Name))) {
				continue
			}
			// A write may leave both the size and a coarse clock as they were.
			written = written || known && event.Op != fsnotify.Chmod
		case _, open := <-w.system.Errors:
			if !open {
				return
			}
		case <-check.C:
			if !w.foldersChanged() {
				continue
			}
		case <-due:
			if w.look() || written {
				select {
				case w.changes <- struct{}{}:
				default:
				}
			}
			due, written = nil, false
			continue
		}
		if due == nil {
			latest = time.Now().Add(maxDelay)
		}
		due = time.After(min(quiet, time.Until(latest)))
	}
}

func (w *Watcher) knows(file string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, itself := w.seen[file][file]
	_, inFolder := w.seen[filepath.Dir(file)][file]
	return itself || inFolder
}

// knowsName ignores the folder, which an event may spell another way when links lead to it.
func (w *Watcher) knowsName(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, found := range w.seen {
		for file := range found {
			if filepath.Base(file) == name {
				return true
			}
		}
	}
	return false
}

// look reports whether any file differs from the last look.
func (w *Watcher) look() (changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A failure counts as a change, so that the caller's next Set reports it.
	changed = w.arm() != nil
	for path, last := range w.seen {
		w.seen[path] = scan(path)
		changed = changed || !maps.Equal(last, w.seen[path])
	}
	return changed
}

// foldersChanged reports whether the folders that the paths need are no longer the ones being watched.
func (w *Watcher) foldersChanged() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.armed.same(foldersFor(w.seen))
}

// arm watches the folders that the paths need now, again if they changed meanwhile.
func (w *Watcher) arm() (failure error) {
	for {
		wanted := foldersFor(w.seen)
		for _, dir := range w.system.WatchList() {
			// A watch follows its folder, so it is of no use once another folder has the name.
			if !os.SameFile(w.armed[dir], wanted[dir]) {
				_ = w.system.Remove(dir)
			}
		}
		for dir := range wanted {
			if err := w.system.Add(dir); atLimit(err) {
				failure = explain(dir, err)
			}
		}
		w.armed = wanted
		if wanted.same(foldersFor(w.seen)) {
			return failure
		}
	}
}
