package mountns

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// childName is the child's first argument. The view follows, and then the program's path and arguments, if there is one to start.
const childName = "apphost-mount-namespace"

// The main function is the user's, so this is the only place where the child can take over.
func init() {
	if len(os.Args) < 2 || os.Args[0] != childName {
		return
	}
	if err := become(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// Unlike os.Exit, this runs no hook of a binary that was built for coverage or with the race detector.
	syscall.Exit(0)
}

func become(encoded string, program []string) error {
	var view View
	if err := json.Unmarshal([]byte(encoded), &view); err != nil {
		return err
	}
	dir, err := syscall.Getwd()
	if err != nil {
		return fmt.Errorf("finding the working directory: %w", err)
	}
	// From here on, no mount reaches the machine's own namespace.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("separating the mounts: %w", err)
	}
	m := mounter{stage: view.Stage, own: map[string]bool{}}
	for _, mount := range view.Mounts {
		if err := m.add(mount); err != nil {
			return fmt.Errorf("mounting %s: %w", mount.Target, err)
		}
	}
	if len(program) == 0 {
		return nil
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	// Capabilities belong to a thread, and initialisation stays on one.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	return fmt.Errorf("starting %s: %w", program[0], syscall.Exec(program[0], program[1:], os.Environ()))
}

// mounter creates mount points only in memory.
type mounter struct {
	stage string
	// own has the folders that are in memory.
	own map[string]bool
}

func (m mounter) add(mount Mount) error {
	source, err := os.Stat(mount.Source)
	if err != nil {
		return err
	}
	parent, missing := nearest(mount.Target)
	target := filepath.Join(parent, missing)
	if missing != "" {
		if err := m.shadow(parent); err != nil {
			return err
		}
		if err := mountPoint(target, source.IsDir()); err != nil {
			return err
		}
		for dir := filepath.Dir(target); dir != parent; dir = filepath.Dir(dir) {
			m.own[dir] = true
		}
	}
	delete(m.own, target)
	if err := bind(mount.Source, target); err != nil || !mount.ReadOnly {
		return err
	}
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return err
	}
	// A user namespace may not lift these.
	locked := uintptr(stat.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", target, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|locked, "")
}

// shadow replaces a folder by one in memory that has the same entries.
func (m mounter) shadow(dir string) error {
	if m.own[dir] {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", m.stage, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755"); err != nil {
		return err
	}
	// The stage may lie in one of the entries, and must not be copied into itself.
	if err := unix.Mount("", m.stage, "", unix.MS_UNBINDABLE, ""); err != nil {
		return err
	}
	for _, entry := range entries {
		err := mirror(entry, filepath.Join(dir, entry.Name()), filepath.Join(m.stage, entry.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("keeping %s: %w", filepath.Join(dir, entry.Name()), err)
		}
	}
	if err := unix.Mount("", m.stage, "", unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	m.own[dir] = true
	if dir == "/" {
		return pivot(m.stage)
	}
	return unix.Mount(m.stage, dir, "", unix.MS_MOVE, "")
}

func mirror(entry fs.DirEntry, from, to string) error {
	if entry.Type()&fs.ModeSymlink != 0 {
		link, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(link, to)
	}
	if err := mountPoint(to, entry.IsDir()); err != nil {
		return err
	}
	return bind(from, to)
}

func mountPoint(path string, isDir bool) error {
	if isDir {
		return os.MkdirAll(path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// Exclusive, so that a dangling link cannot lead the write to this machine.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func bind(from, to string) error { return unix.Mount(from, to, "", unix.MS_BIND|unix.MS_REC, "") }

// pivot makes dir the root, which a mount on top of / would not.
func pivot(dir string) error {
	if err := os.Chdir(dir); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}
