//go:build unix

package process

import (
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"
)

//go:embed tree.sh
var treeGuard string

// tree is a child and its descendants. Their process group is also that of whatever started
// this process, so it cannot be killed. A guard finds them one by one when its input closes.
type tree struct {
	guard *exec.Cmd
	pipe  io.Closer
	child *exec.Cmd
}

func startInForeground(cmd *exec.Cmd) (tree, error) {
	guard := exec.Command("/bin/sh", "-c", treeGuard)
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return tree{}, fmt.Errorf("starting a guard for %s: %w", cmd.Path, err)
	}
	t := tree{guard: guard, pipe: pipe, child: cmd}
	if err := cmd.Start(); err != nil {
		t.close()
		return tree{}, err
	}
	_, _ = fmt.Fprintln(pipe, cmd.Process.Pid)
	return t, nil
}

func (t tree) terminate() { _ = t.child.Process.Signal(syscall.SIGTERM) }

// kill leaves the child to the guard, which needs it alive to find its descendants. The timer is for a guard that has been killed.
func (t tree) kill() {
	_ = t.pipe.Close()
	time.AfterFunc(2*time.Second, func() { _ = t.child.Process.Kill() })
}

// close ends the guard before its input, as the child's ID may now be another process's.
func (t tree) close() {
	_ = t.guard.Process.Kill()
	_ = t.guard.Wait()
}
