//go:build unix

package process

import "syscall"

const detachedStop = syscall.SIGTERM

func detachedAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
