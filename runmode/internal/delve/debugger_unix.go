//go:build unix

package delve

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"
)

//go:embed guard.sh
var guardScript string

// debugger is the dlv process. The guard of package process would not do: it
// kills one group, and Delve puts the operator in another, where it would run on.
type debugger struct {
	line io.WriteCloser
	done chan struct{}
	err  error
}

func startDebugger(cmd *exec.Cmd) (*debugger, error) {
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	line, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting its guard: %w", err)
	}
	d := &debugger{line: line, done: make(chan struct{})}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, guard.Process.Pid
	// A child of the operator may hold its output open.
	cmd.WaitDelay = 200 * time.Millisecond
	if err := cmd.Start(); err != nil {
		d.kill()
		_ = guard.Wait()
		return nil, err
	}
	d.guard(cmd.Process.Pid)
	go func() {
		d.err = cmd.Wait()
		d.kill()
		_ = guard.Wait()
		close(d.done)
	}()
	return d, nil
}

func (d *debugger) guard(pid int) { _, _ = fmt.Fprintln(d.line, pid) }

// terminate reports whether the process is there.
func (*debugger) terminate(pid int) bool { return syscall.Kill(pid, syscall.SIGTERM) == nil }

// kill does what the death of this process would.
func (d *debugger) kill() { _ = d.line.Close() }

func (d *debugger) Done() <-chan struct{} { return d.done }

func (d *debugger) Wait() error {
	<-d.done
	return d.err
}
