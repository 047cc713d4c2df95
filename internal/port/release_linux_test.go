package port

import (
	"net"
	"testing"
)

func TestAnInheritedListenerDoesNotHoldItsPort(t *testing.T) {
	l, err := net.Listen("tcp", Address(0))
	if err != nil {
		t.Fatal(err)
	}
	inherited, err := l.(*net.TCPListener).File()
	if err != nil {
		t.Fatal(err)
	}
	defer inherited.Close()
	port := l.Addr().(*net.TCPAddr).Port
	before := InUse(port)
	release(l)
	if after := InUse(port); !before || after {
		t.Errorf("in use before the release: %t, and after: %t", before, after)
	}
}
