//go:build linux

package main

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// tryLock takes a lock until this process ends. If another has it, the result is that one's ID, or 0 if it has yet to write that.
func tryLock(path string) (taken bool, holder int, err error) {
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CREAT|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return false, 0, &os.PathError{Op: "open", Path: path, Err: err}
	}
	err = syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return true, 0, os.WriteFile(path, []byte(strconv.Itoa(os.Getpid())), 0o600)
	}
	_ = syscall.Close(fd)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, holderOf(path), nil
	}
	return false, 0, err
}

func holderOf(path string) int {
	text, _ := os.ReadFile(path)
	pid, _ := strconv.Atoi(string(text))
	return pid
}

// takeSession sends a signal to the agent that runs a program, if any, and waits until that has ended.
func takeSession(signal syscall.Signal) error {
	for signalled := 0; ; pause() {
		taken, holder, err := tryLock(sessionLock)
		if taken || err != nil {
			return err
		}
		if holder > 0 && holder != signalled {
			signalled = holder
			_ = syscall.Kill(holder, signal)
		}
	}
}
