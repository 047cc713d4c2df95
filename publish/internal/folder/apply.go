package folder

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/operatorhost/operatorhost/internal/process"
)

// Apply carries the update out. All is written beside the folder first, so a full disk leaves the folder as it was.
// After an interruption each file is whole, and the marker lets the next publish finish.
func (u *Update) Apply() error {
	if err := u.Obstacle(); err != nil {
		return err
	}
	if err := u.apply(); err != nil {
		return fmt.Errorf("writing %s: %w", u.dir, err)
	}
	return nil
}

func (u *Update) apply() error {
	if err := os.MkdirAll(u.dir, 0o755); err != nil {
		return err
	}
	// A sibling is on the same file system, which a rename needs.
	staging, err := process.NewTempDir(filepath.Dir(u.dir), "publish")
	if err != nil {
		return err
	}
	defer staging.Remove()

	during, after := u.markers()
	var moves []move
	if len(u.write) > 0 {
		moves = append(moves, move{name: u.writer.marker, data: during})
	}
	for _, name := range u.write {
		moves = append(moves, move{name: name, data: u.files[name]})
	}
	moves = append(moves, move{name: u.writer.marker, data: after})
	for i := range moves {
		moves[i].staged = filepath.Join(staging.Path, fmt.Sprint(i))
		if err := os.WriteFile(moves[i].staged, moves[i].data, 0o644); err != nil {
			return err
		}
	}
	// Removal is first, since a marker that has no list vouches for files only until it is replaced.
	for _, name := range u.remove {
		if err := u.removeFile(name); err != nil {
			return err
		}
	}
	for _, m := range moves {
		target := filepath.Join(u.dir, m.name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.Rename(m.staged, target); err != nil {
			return err
		}
	}
	return nil
}

// move is a file on its way into the folder.
type move struct {
	name, staged string
	data         []byte
}

// markers returns the marker for while the files are being moved in, and the one for afterwards.
func (u *Update) markers() (during, after []byte) {
	var final []entry
	both := slices.Clone(u.marker.entries)
	for _, name := range slices.Sorted(maps.Keys(u.files)) {
		written := entry{name: name, digest: digest(u.files[name])}
		final = append(final, written)
		if slices.Contains(u.write, name) {
			written.pending = true
			both = append(both, written)
		}
	}
	return u.writer.markerText(both), u.writer.markerText(final)
}

// removeFile also removes the folders that this leaves empty.
func (u *Update) removeFile(name string) error {
	if err := ignoreMissing(os.Remove(filepath.Join(u.dir, name))); err != nil {
		return err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if os.Remove(filepath.Join(u.dir, dir)) != nil {
			break
		}
	}
	return nil
}
