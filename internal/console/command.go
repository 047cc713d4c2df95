package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/operatorhost/operatorhost/internal/process"
)

const commandGrace = 10 * time.Second

// CheckCommand refuses what follows "--" if there is no such program.
func CheckCommand(command []string) error {
	if len(command) == 0 {
		return nil
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return fmt.Errorf("the command after -- cannot be run: %w", err)
	}
	return nil
}

// RunCommand runs what follows "--" with env added to its environment, and turns its failure into an ExitError.
func (c *Console) RunCommand(ctx context.Context, command []string, env ...string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	start := process.Start
	if f, ok := cmd.Stdin.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		start = process.StartInForeground
	}
	p, err := start(cmd)
	if err != nil {
		return fmt.Errorf("starting %s: %w", command[0], err)
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop(commandGrace)
	}
	err = p.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return ExitError{Code: 128 + int(status.Signal())}
		}
		return ExitError{Code: exit.ExitCode()}
	}
	return err
}
