package process

import "os/exec"

// Detached is a child that outlives this process and its terminal.
type Detached struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// Detach starts cmd, whose streams must be files.
func Detach(cmd *exec.Cmd) (*Detached, error) {
	cmd.SysProcAttr = detachedAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d := &Detached{cmd: cmd, done: make(chan struct{})}
	go func() {
		// ExitCode has the result.
		_ = cmd.Wait()
		close(d.done)
	}()
	return d, nil
}

// Done is closed once it has exited.
func (d *Detached) Done() <-chan struct{} { return d.done }

// ExitCode is for after Done. It is -1 if a signal ended the child.
func (d *Detached) ExitCode() int { return d.cmd.ProcessState.ExitCode() }

// Terminate asks it to end. Windows has no way to ask a process on another console, and kills it.
func (d *Detached) Terminate() { _ = d.cmd.Process.Signal(detachedStop) }
