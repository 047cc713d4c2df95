package engine

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/delve"
	"github.com/operatorhost/operatorhost/runmode/internal/workload"
)

const maxPort = 65535

// assignDebuggers gives each operator an address for the whole run: the one asked for, or the next free port.
// With no address asked for, all are nil.
func assignDebuggers(address string, operators int, pool *port.Pool) ([]*workload.Debugger, error) {
	debuggers := make([]*workload.Debugger, operators)
	if address == "" {
		return debuggers, nil
	}
	host, portText, _ := net.SplitHostPort(address)
	wanted, err := strconv.Atoi(portText)
	if err != nil || wanted < 0 || wanted > maxPort {
		return nil, console.UsageError{Err: fmt.Errorf("--debug=%s: write the address as 127.0.0.1:2345", address)}
	}
	if host == "" {
		// A debugger runs any code that it is sent, so all interfaces must be asked for by name.
		host = "127.0.0.1"
	}
	for i := range debuggers {
		var free int
		if wanted == 0 {
			if free, err = pool.Claim(); err != nil {
				return nil, err
			}
		} else {
			free = nextFree(wanted)
			wanted = free + 1
		}
		debuggers[i] = &workload.Debugger{Address: net.JoinHostPort(host, strconv.Itoa(free))}
	}
	return debuggers, nil
}

func nextFree(number int) int {
	for number < maxPort && port.InUse(number) {
		number++
	}
	return number
}

// findDelve tells the members' debuggers where dlv is, which may have to be built first.
func findDelve(ctx context.Context, all members, reporter *progress.Reporter) error {
	debugged := all.where(func(m *member) bool { return m.debugger != nil && !m.operator.InPod() })
	if len(debugged) == 0 {
		return nil
	}
	program, err := delve.Find(ctx, reporter)
	for _, m := range debugged {
		m.debugger.Program = program
	}
	return err
}
