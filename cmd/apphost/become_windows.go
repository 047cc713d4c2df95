package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
)

// become stands by while the program runs, as Windows cannot replace a process.
func become(program string, args, env []string) error {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	// The console sends Ctrl-C to both, and it is the AppHost's to handle.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return fmt.Errorf("starting the AppHost: %w", err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}
