package port

import (
	"net"
	"syscall"
)

// release frees a listener's port at once. Closing alone would leave it to a child that was forked meanwhile, until that execs.
func release(l net.Listener) {
	if conn, err := l.(*net.TCPListener).SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RD) })
	}
	_ = l.Close()
}
