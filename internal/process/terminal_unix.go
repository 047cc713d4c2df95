//go:build unix

package process

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// MayRead reports whether this process is its terminal's foreground job. Any other would be suspended for reading it.
func MayRead(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	// A terminal that is not the controlling one has no jobs, and answers ENOTTY.
	return errors.Is(err, unix.ENOTTY) || (err == nil && int32(group) == int32(unix.Getpgrp()))
}
