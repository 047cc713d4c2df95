package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/process"
)

const commandGrace = 10 * time.Second

func checkCommand(command []string) error {
	if len(command) == 0 {
		return nil
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return fmt.Errorf("the command after -- cannot be run: %w", err)
	}
	return nil
}

// runCommand runs what follows "--" and turns its failure into the run's exit code.
func runCommand(ctx context.Context, command []string, kubeconfig string, user *console.Console) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = user.Stdin, user.Stdout, user.Stderr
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
			return console.ExitError{Code: 128 + int(status.Signal())}
		}
		return console.ExitError{Code: exit.ExitCode()}
	}
	return err
}
