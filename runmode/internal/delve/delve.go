// Package delve runs an operator under the Delve debugger, for an IDE to attach to.
package delve

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/operatorhost/operatorhost/internal/port"
)

const (
	pollInterval = 50 * time.Millisecond
	// startTimeout allows for reading a large program's symbols on a busy machine.
	startTimeout = 2 * time.Minute
)

// Session is an operator under Delve. Both end together.
type Session struct {
	debugger *debugger
	address  string
	pid      atomic.Int64
	stopping atomic.Bool
	done     chan struct{}
	err      error
}

// Start runs cmd's program under dlv, which listens at address, and returns
// once the program runs. Each prepare may change the command of dlv itself.
func Start(cmd *exec.Cmd, dlv, address string, prepare ...func(*exec.Cmd)) (*Session, error) {
	// What answers at the address must be our own Delve.
	err := port.Check(address)
	if err != nil {
		return nil, fmt.Errorf("the debugger cannot listen at %s: %w: stop what uses the address, or name another with --debug=ADDRESS", address, err)
	}
	args := []string{"exec", cmd.Path, "--headless", "--accept-multiclient", "--api-version=2", "--listen=" + address, "--"}
	under := exec.Command(dlv, append(args, cmd.Args[1:]...)...)
	under.Dir, under.Env, under.Stdout, under.Stderr = cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr
	for _, change := range prepare {
		change(under)
	}
	s := &Session{address: address, done: make(chan struct{})}
	if s.debugger, err = startDebugger(under); err != nil {
		return nil, fmt.Errorf("starting Delve: %w", err)
	}
	timeout := time.AfterFunc(startTimeout, s.debugger.kill)
	defer timeout.Stop()
	watcher, err := s.begin()
	if err != nil {
		s.debugger.kill()
		_ = s.debugger.Wait()
		return nil, fmt.Errorf("%s could not start the operator (%w): its output says why; if it is too old for your Go, update it", dlv, err)
	}
	go func() {
		s.err = s.follow(watcher)
		_ = watcher.Close()
		s.debugger.kill()
		_ = s.debugger.Wait()
		close(s.done)
	}()
	return s, nil
}

// begin lets the program run only once its guard knows it, and returns a connection to watch it by.
func (s *Session) begin() (*client, error) {
	starter, err := s.connect()
	if err != nil {
		return nil, err
	}
	// When the client that resumed has gone, Delve says so if the program pauses at a panic.
	defer starter.Close()
	pid, err := starter.pid()
	if err != nil {
		return nil, err
	}
	s.track(pid)
	starter.send("continue")
	return s.connect()
}

func (s *Session) connect() (*client, error) {
	for {
		if c, err := dial(s.address); err == nil {
			return c, nil
		}
		select {
		case <-s.debugger.Done():
			return nil, cmp.Or(s.debugger.Wait(), errors.New("it exited"))
		case <-time.After(pollInterval / 5):
		}
	}
}

func (s *Session) track(pid int) {
	if pid > 0 && s.pid.Swap(int64(pid)) != int64(pid) {
		s.debugger.guard(pid)
	}
}

// follow returns how the operator ended. Delve has no call that waits for that and leaves it to other clients.
func (s *Session) follow(c *client) error {
	var signalled int
	halt := sync.OnceFunc(func() { c.send("halt") })
	for ; ; time.Sleep(pollInterval) {
		state, err := c.state()
		switch {
		case err != nil:
			return errors.New("the debugger ended, and the operator with it")
		case state.Exited:
			return exitError(state.ExitStatus)
		}
		s.track(state.Pid)
		if !s.stopping.Load() {
			continue
		}
		if pid := s.PID(); pid != signalled {
			// After a restart from the IDE, only a halted program tells its new ID.
			if signalled = pid; !s.debugger.terminate(pid) {
				halt()
			}
		}
		if !state.Running {
			c.resumeWithoutBreakpoints()
		}
	}
}

// PID returns the operator's process ID.
func (s *Session) PID() int { return int(s.pid.Load()) }

// Done is closed once the operator has exited, its output has been copied and the address is free.
func (s *Session) Done() <-chan struct{} { return s.done }

// Wait waits for the operator and returns nil if it exited with status 0.
func (s *Session) Wait() error {
	<-s.done
	return s.err
}

// Stop asks the operator to exit, resuming it if it is halted, kills it after
// grace, and waits. It reports whether it had to kill.
func (s *Session) Stop(grace time.Duration) (killed bool) {
	select {
	case <-s.done:
		return false
	default:
	}
	if grace > 0 {
		s.stopping.Store(true)
		select {
		case <-s.done:
			return false
		case <-time.After(grace):
		}
	}
	s.debugger.kill()
	<-s.done
	return true
}
