//go:build !linux

package port

import "net"

// release closes a listener that only probed its port.
func release(l net.Listener) { _ = l.Close() }
