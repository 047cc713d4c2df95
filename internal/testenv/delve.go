package testenv

import (
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"testing"

	"github.com/operatorhost/operatorhost/internal/dlv"
)

// RequireDelve returns the dlv program. Without one it skips the test, or fails it if APPHOST_TEST_CONTAINERS is "require".
func RequireDelve(t testing.TB) string {
	t.Helper()
	SkipIfShort(t, "a debugger and a debug build")
	path := dlv.Installed(t.Context())
	if path == "" {
		stop := t.Skipf
		if os.Getenv("APPHOST_TEST_CONTAINERS") == "require" {
			stop = t.Fatalf
		}
		stop("this test needs Delve, and tests never download: go install %s@%s", dlv.Package, dlv.Version)
	}
	return path
}

// IDE is a client of Delve's API.
type IDE struct {
	*rpc.Client
	t testing.TB
}

// Attach connects to Delve for the rest of the test.
func Attach(t testing.TB, address string) IDE {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	Must(t, err)
	ide := IDE{Client: jsonrpc.NewClient(conn), t: t}
	t.Cleanup(func() { _ = ide.Close() })
	return ide
}

// RunTo sets a breakpoint, by absolute path as an IDE does, and returns the process that has stopped at it.
func (ide IDE) RunTo(file string, line int) (pid int) {
	ide.t.Helper()
	type place struct {
		File string
		Line int
	}
	var out struct {
		State struct {
			Pid           int
			CurrentThread place
		}
	}
	Must(ide.t, ide.Call("RPCServer.Command", struct{ Name string }{"halt"}, &out))
	want := place{file, line}
	Must(ide.t, ide.Call("RPCServer.CreateBreakpoint", struct{ Breakpoint place }{want}, &struct{}{}))
	Must(ide.t, ide.Call("RPCServer.Command", struct{ Name string }{"continue"}, &out))
	if out.State.CurrentThread != want {
		ide.t.Fatalf("stopped at %v, want %v", out.State.CurrentThread, want)
	}
	return out.State.Pid
}
