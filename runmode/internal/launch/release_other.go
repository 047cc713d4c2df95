//go:build !linux

package launch

import "net"

func release(l net.Listener) { _ = l.Close() }
