//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// patience allows for a first round that compiles everything.
const patience = 20 * time.Minute

// process is a command in a group of its own, as a shell would start it.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error

	mu     sync.Mutex
	output strings.Builder
	wrote  chan struct{}
}

func start(dir string, command ...string) (*process, error) {
	p := &process{cmd: exec.Command(command[0], command[1:]...), done: make(chan struct{}), wrote: make(chan struct{}, 1)}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, p, p
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

// run makes each command in turn.
func run(ctx context.Context, dir string, commands ...[]string) error {
	for _, command := range commands {
		if _, err := output(ctx, dir, command); err != nil {
			return err
		}
	}
	return nil
}

func output(ctx context.Context, dir string, command []string) (string, error) {
	p, err := start(dir, command...)
	if err != nil {
		return "", err
	}
	select {
	case <-p.done:
		if p.err != nil {
			return "", p.failure(p.err)
		}
		return p.printed(), nil
	case <-ctx.Done():
		p.interrupt()
		return "", context.Cause(ctx)
	}
}

func words(line string) []string { return strings.Fields(line) }

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case p.wrote <- struct{}{}:
	default:
	}
	return p.output.Write(data)
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *process) failure(cause error) error {
	return fmt.Errorf("%s: %w\n%s", p.cmd, cause, p.printed())
}

// await returns once the process has printed text.
func (p *process) await(ctx context.Context, text string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !strings.Contains(p.printed(), text) {
		select {
		case <-p.wrote:
		case <-p.done:
			return p.failure(errors.New("it ended before it printed " + text))
		case <-ctx.Done():
			return p.failure(context.Cause(ctx))
		}
	}
	return nil
}

// interrupt is Ctrl-C. It waits for the exit, and does nothing to a process that is nil or gone.
func (p *process) interrupt() {
	if p == nil {
		return
	}
	select {
	case <-p.done:
	default:
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGINT)
		<-p.done
	}
}
