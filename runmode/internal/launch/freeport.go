package launch

import (
	"fmt"
	"net"
	"strconv"
	"sync"
)

// handedOut keeps two operators from being given one port before either listens on it.
var handedOut sync.Map

// FreePort returns a loopback port that nothing listens on.
func FreePort() (int, error) {
	for {
		l, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return 0, fmt.Errorf("finding a free port: %w", err)
		}
		port := l.Addr().(*net.TCPAddr).Port
		Release(l)
		if _, taken := handedOut.LoadOrStore(port, true); !taken {
			return port, nil
		}
	}
}

// InUse reports whether something listens on a local port.
func InUse(port int) bool {
	l, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
	if err == nil {
		Release(l)
	}
	return err != nil
}
