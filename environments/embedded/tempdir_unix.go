//go:build unix

package embedded

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// tempDir is a folder that goes away even when this process is killed, which
// kills the control plane too abruptly for it to tidy up. A janitor, which is a
// shell in a session of its own, removes it once neither of the two holds its input open.
type tempDir struct {
	path   string
	line   *os.File
	remove func() error
}

func newTempDir() (*tempDir, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	input, line, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	path, err := os.MkdirTemp(parent, "apphost-cluster-")
	if err != nil {
		_ = line.Close()
		return nil, err
	}
	janitor := exec.Command("/bin/sh", "-c", `trap '' HUP INT TERM; read -r _; command -p rm -rf -- "$1"`, "janitor", path)
	janitor.Stdin = input
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := janitor.Start(); err != nil {
		_ = line.Close()
		_ = os.Remove(path)
		return nil, err
	}
	return &tempDir{path: path, line: line, remove: sync.OnceValue(func() error {
		err := os.RemoveAll(path)
		_ = janitor.Process.Kill()
		_ = janitor.Wait()
		_ = line.Close()
		return err
	})}, nil
}

// shareWith keeps the folder for as long as cmd runs.
func (d *tempDir) shareWith(cmd *exec.Cmd) { cmd.ExtraFiles = append(cmd.ExtraFiles, d.line) }
