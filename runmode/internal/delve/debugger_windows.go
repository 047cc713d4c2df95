package delve

import (
	"os/exec"

	"github.com/operatorhost/operatorhost/internal/process"
)

// debugger is the dlv process, whose job holds the operator too.
type debugger struct{ *process.Process }

func startDebugger(cmd *exec.Cmd) (*debugger, error) {
	p, err := process.Start(cmd)
	return &debugger{p}, err
}

func (*debugger) guard(int) {}

// terminate kills: a console event would end Delve before the operator could handle it.
func (d *debugger) terminate(int) bool {
	d.kill()
	return true
}

func (d *debugger) kill() { d.Stop(0) }
