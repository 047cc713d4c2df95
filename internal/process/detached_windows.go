package process

import (
	"syscall"

	"golang.org/x/sys/windows"
)

const detachedStop = syscall.SIGKILL

// A hidden console of its own lets the child send Ctrl-Break to its children.
func detachedAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
