//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/operatorhost/operatorhost/runmode/internal/pod/protocol"
)

// receive reads a request, and replaces the program only once all of the new one has come.
func receive(input *bufio.Reader) (request protocol.Request, err error) {
	line, err := input.ReadBytes('\n')
	if err != nil {
		return request, err
	}
	if err := json.Unmarshal(line, &request); err != nil {
		return request, err
	}
	last, err := mapProgram()
	if err != nil {
		return request, err
	}
	if last != nil {
		defer func() { _ = syscall.Munmap(last) }()
	}
	const partial = programFile + ".partial"
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return request, err
	}
	err = protocol.Patch(file, last, input)
	if err := errors.Join(err, file.Close()); err != nil {
		return request, err
	}
	return request, os.Rename(partial, programFile)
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
