// Package process runs child processes that cannot outlive this one, each in a
// group of its own so that its children are stopped with it.
package process

import (
	"context"
	"os/exec"
	"time"
)

// Process is a started command.
type Process struct {
	pid   int
	group control
	done  chan struct{}
	err   error
}

// control is how a process, and what it started, is stopped.
type control interface {
	terminate()
	kill()
	// close is called once the process has been waited for.
	close()
}

// Start runs cmd. Whatever is left of its group is killed when it exits, and
// when this process dies, however that happens.
func Start(cmd *exec.Cmd) (*Process, error) {
	cmd.WaitDelay = outputDelay
	g, err := startInGroup(cmd)
	if err != nil {
		return nil, err
	}
	return watch(cmd, g), nil
}

// outputDelay ends the wait for output pipes that a grandchild holds open after the child has gone.
const outputDelay = 200 * time.Millisecond

// StartInForeground runs cmd in this process's group, which alone may read the terminal, so the
// terminal's signals reach it too. If this process dies, cmd is killed with all that descends from it.
func StartInForeground(cmd *exec.Cmd) (*Process, error) {
	cmd.WaitDelay = outputDelay
	tree, err := startInForeground(cmd)
	if err != nil {
		return nil, err
	}
	return watch(cmd, tree), nil
}

func watch(cmd *exec.Cmd, g control) *Process {
	p := &Process{pid: cmd.Process.Pid, group: g, done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		if cmd.ProcessState != nil && cmd.ProcessState.Success() {
			p.err = nil
		}
		g.close()
		close(p.done)
	}()
	return p
}

// Run runs cmd to its end, or stops it when ctx ends.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	p, err := Start(cmd)
	if err != nil {
		return err
	}
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		p.Stop(0)
		return context.Cause(ctx)
	}
}

// PID returns the process's ID.
func (p *Process) PID() int { return p.pid }

// Done is closed once the process has exited and its output has been copied.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process and returns what exec.Cmd.Wait does.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop asks the process to exit, kills its group after grace, and waits. It
// reports whether it had to kill.
func (p *Process) Stop(grace time.Duration) (killed bool) {
	select {
	case <-p.done:
		return false
	default:
	}
	if grace > 0 {
		p.group.terminate()
		timer := time.NewTimer(grace)
		defer timer.Stop()
		select {
		case <-p.done:
			return false
		case <-timer.C:
		}
	}
	p.group.kill()
	<-p.done
	return true
}
