package runmode

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/watch"
)

// sources tells when an operator's files have changed.
type sources struct {
	watcher *watch.Watcher
	paths   []string
	// read is when the last load began.
	read time.Time
	// missed holds a change that came before its file was watched.
	missed chan struct{}
	// generated is a digest of the files as the project's generate command left them, or empty.
	generated string
}

// watch follows the files of a version. After a failed load, when v is nil, it goes on following the old ones too.
func (o *operator) watch(ctx context.Context, v *version) {
	if o.run.flags.NoWatch {
		return
	}
	paths := slices.Clone(o.sources.paths)
	if v != nil {
		paths = slices.Clone(v.inputs)
	}
	spec, err := project.BuildSpec(o.Operator)
	if err == nil {
		var code []string
		code, err = gobuild.Inputs(ctx, spec)
		paths = append(paths, code...)
	}
	if err != nil {
		paths = append(paths, o.sources.paths...)
	}
	if setErr := o.sources.set(paths); setErr != nil {
		err = setErr
	}
	if err != nil && ctx.Err() == nil {
		o.warn(fmt.Sprintf("some edits will need \"apphost restart\": %v", err))
	}
}

func (s *sources) set(paths []string) (err error) {
	if s.watcher == nil {
		if s.watcher, err = watch.New(); err != nil {
			return err
		}
	}
	slices.Sort(paths)
	old := s.paths
	s.paths = slices.Compact(paths)
	err = s.watcher.Set(s.paths)
	for _, path := range s.paths {
		if _, watched := slices.BinarySearch(old, path); !watched {
			eachFile(path, func(_ string, info fs.FileInfo) {
				if info.ModTime().After(s.read) && info.ModTime().Before(time.Now()) {
					s.miss()
				}
			})
		}
	}
	return err
}

// miss keeps a change for the supervisor to find.
func (s *sources) miss() {
	s.missed = make(chan struct{})
	close(s.missed)
}

// changes is nil, and so never ready, when nothing is watched.
func (s *sources) changes() <-chan struct{} {
	switch {
	case s.missed != nil:
		return s.missed
	case s.watcher != nil:
		return s.watcher.Changes()
	}
	return nil
}

// unchanged takes a change in, and reports whether it was only the generate command writing its files again.
func (s *sources) unchanged() bool {
	s.missed = nil
	return s.generated != "" && s.generated == digest(s.paths)
}

func (s *sources) close() {
	if s.watcher != nil {
		s.watcher.Close()
	}
}

// eachFile visits a file, or the files directly in a folder.
func eachFile(path string, visit func(string, fs.FileInfo)) {
	paths := []string{path}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(path, entry.Name()))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			visit(path, info)
		}
	}
}

func digest(paths []string) string {
	hash := sha256.New()
	for _, path := range paths {
		eachFile(path, func(path string, _ fs.FileInfo) {
			data, _ := os.ReadFile(path)
			fmt.Fprintf(hash, "%s %x\n", filepath.Base(path), sha256.Sum256(data))
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
