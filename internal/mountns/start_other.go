//go:build !linux

package mountns

import (
	"errors"
	"os/exec"
)

var errUnsupported = errors.New("only Linux has mount namespaces")

// Check always fails on this system.
func (View) Check() error { return errUnsupported }

// Apply makes cmd fail to start, as Check has foretold.
func (View) Apply(cmd *exec.Cmd) { cmd.Err = errUnsupported }
