//go:build unix

package process

import (
	"cmp"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// group is a process group led by a guard: a shell that kills the group when
// its input closes, which the kernel does when this process dies. A
// parent-death signal would reach only the child, and only on Linux.
type group struct {
	guard *exec.Cmd
	pipe  io.Closer
	child *exec.Cmd
}

func startInGroup(cmd *exec.Cmd) (group, error) {
	guard := exec.Command("/bin/sh", "-c", `trap '' HUP INT TERM; read -r _; kill -s KILL 0`)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return group{}, fmt.Errorf("starting a guard for %s: %w", cmd.Path, err)
	}
	g := group{guard: guard, pipe: pipe, child: cmd}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, guard.Process.Pid
	if err := cmd.Start(); err != nil {
		g.close()
		return group{}, err
	}
	return g, nil
}

// terminate signals the child alone, as the kubelet does.
func (g group) terminate() { _ = g.child.Process.Signal(syscall.SIGTERM) }

func (g group) kill() {
	_ = g.pipe.Close()
	_ = g.child.Process.Kill()
}

func (g group) close() {
	// The guard has not been waited for, so its ID cannot have been reused.
	_ = syscall.Kill(-g.guard.Process.Pid, syscall.SIGKILL)
	_ = g.guard.Wait()
}
