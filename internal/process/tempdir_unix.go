//go:build unix

package process

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// TempDir is a folder that goes away even when this process is killed, and with it a child that has no time to tidy up.
// A janitor, which is a shell in a session of its own, removes the folder once no process holds its input open.
type TempDir struct {
	Path string

	janitor *exec.Cmd
	pipe    *os.File
	removal sync.Once
}

// NewTempDir makes a folder in parent, or if that is empty in the system's temporary folder. Its name has the purpose in it.
func NewTempDir(parent, purpose string) (*TempDir, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err != nil {
		return nil, err
	}
	return NewTempDirAt(filepath.Join(parent, "apphost-"+purpose+"-"+rand.Text()[:10]))
}

// NewTempDirAt makes a folder at an absolute path that nothing else will use.
func NewTempDirAt(path string) (*TempDir, error) {
	input, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	// The janitor starts first, so that the folder is never without one.
	// Its second try is for a child that was still writing as it died, or that left a read-only folder.
	const script = `trap '' HUP INT TERM; read -r _; command -p rm -rf -- "$1" ||
		{ command -p sleep 1; command -p chmod -R u+rwx "$1"; command -p rm -rf -- "$1"; }`
	d := &TempDir{Path: path, janitor: exec.Command("/bin/sh", "-c", script, "janitor", path), pipe: pipe}
	d.janitor.Stdin = input
	d.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := d.janitor.Start(); err != nil {
		_ = pipe.Close()
		return nil, err
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		d.dismissJanitor()
		return nil, err
	}
	return d, nil
}

// ShareWith keeps the folder for as long as cmd runs, should this process die first.
func (d *TempDir) ShareWith(cmd *exec.Cmd) { cmd.ExtraFiles = append(cmd.ExtraFiles, d.pipe) }

// Remove deletes the folder. It may be called again.
func (d *TempDir) Remove() (err error) {
	d.removal.Do(func() {
		if err = os.RemoveAll(d.Path); err != nil {
			_ = d.pipe.Close()
			go func() { _ = d.janitor.Wait() }()
			return
		}
		d.dismissJanitor()
	})
	return err
}

func (d *TempDir) dismissJanitor() {
	_ = d.janitor.Process.Kill()
	_ = d.janitor.Wait()
	_ = d.pipe.Close()
}
