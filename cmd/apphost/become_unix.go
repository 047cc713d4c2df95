//go:build unix

package main

import (
	"fmt"
	"syscall"
)

// become replaces this process, so that signals reach the AppHost itself.
func become(program string, args, env []string) error {
	return fmt.Errorf("starting the AppHost: %w", syscall.Exec(program, append([]string{program}, args...), env))
}
