//go:build linux

package main

import (
	"encoding/json"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func pause() { time.Sleep(10 * time.Millisecond) }

// hold is the container's first process, which keeps it running between programs.
// Whoever starts the operator's path after that, such as an exec probe, gets the current program.
func hold(args []string) error {
	first, _, err := tryLock(holderLock)
	if err != nil {
		return err
	}
	if !first {
		return syscall.Exec(programFile, args, os.Environ())
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGCHLD)
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	if err := os.WriteFile(argsFile, encoded, 0o600); err != nil {
		return err
	}
	for <-signals == syscall.SIGCHLD {
		reap()
	}
	return takeSession(syscall.SIGTERM)
}

// reap collects the orphans that a container's first process inherits.
func reap() {
	for {
		if pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return
		}
	}
}

// containerArgs waits, since the container counts as running a moment before its first process has written them.
func containerArgs() (args []string, err error) {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); pause() {
		var encoded []byte
		if encoded, err = os.ReadFile(argsFile); err != nil {
			continue
		}
		if err = json.Unmarshal(encoded, &args); err == nil {
			break
		}
	}
	return args, err
}
