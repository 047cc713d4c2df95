package apphost_test

import (
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/testenv"
	"github.com/operatorhost/operatorhost/internal/testenv/widget"
)

func TestTheDebuggerKeepsItsAddressAcrossAReload(t *testing.T) {
	testenv.RequireDelve(t)
	p := widget.New(t)
	h, in := hostFor(t, p)
	r := h.run("--debug=127.0.0.1:0")
	address := h.status().Resources[0].Debugger
	source, err := filepath.EvalSymlinks(filepath.Join(p.Dir, "main.go"))
	testenv.Must(t, err)
	above, _, _ := strings.Cut(p.Read("main.go"), "\treconcile(api)")
	halt := func() {
		t.Helper()
		if pid := testenv.Attach(t, address).RunTo(source, strings.Count(above, "\n")+1); pid != h.pid() {
			t.Errorf("the debugger has process %d, and the operator is %d", pid, h.pid())
		}
	}
	halt()

	p.Edit("main.go", `"first"`, `"second"`)
	_, err = in.Create("a", 1)
	testenv.Must(t, err)
	in.AwaitSeen("a", "second:1")
	r.awaitState("widget", event.Ready, restarts(1))
	halt()

	r.mustStop()
	h.log.AwaitCount(t, "] stopping", 2)
	listener, err := net.Listen("tcp", address)
	testenv.Must(t, err)
	testenv.Must(t, listener.Close())
}
