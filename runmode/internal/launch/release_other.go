//go:build !linux

package launch

import "net"

// Release closes a listener that only probed its port.
func Release(l net.Listener) { _ = l.Close() }
