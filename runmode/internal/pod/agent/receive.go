//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// receive reads a program, and then the request to start it. Only then does it end the last program and replace its file.
func receive(input *bufio.Reader) (request protocol.Request, err error) {
	// The stream may open long before the patch comes, and the patch is on the program of that time.
	if _, err := input.Peek(1); err != nil {
		return request, err
	}
	// Other agents may be receiving too.
	next := fmt.Sprint(programFile, ".", os.Getpid())
	defer os.Remove(next)
	if err := writeProgram(next, input); err != nil {
		return request, err
	}
	line, err := input.ReadBytes('\n')
	if err != nil {
		return request, err
	}
	if err := json.Unmarshal(line, &request); err != nil {
		return request, err
	}
	if err := takeSession(syscall.SIGHUP); err != nil {
		return request, err
	}
	return request, os.Rename(next, programFile)
}

func writeProgram(path string, patch *bufio.Reader) error {
	last, err := mapProgram()
	if err != nil {
		return err
	}
	if last != nil {
		defer func() { _ = syscall.Munmap(last) }()
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	return errors.Join(protocol.Patch(file, last, patch), file.Close())
}

// mapProgram gives the last program, if any. A copy in memory might not fit in the container's limit.
func mapProgram() ([]byte, error) {
	file, err := os.Open(programFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
}
