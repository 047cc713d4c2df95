package engine

import (
	"net"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/port"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestEachDebuggerGetsAFreePortOfItsOwnOnLoopback(t *testing.T) {
	taken, err := net.Listen("tcp", testenv.FreeAddress(t))
	testenv.Must(t, err)
	defer taken.Close()
	var pool port.Pool
	defer pool.Close()
	for _, address := range []string{":0", taken.Addr().String()} {
		debuggers, err := assignDebuggers(address, 2, &pool)
		testenv.Must(t, err)
		seen := map[string]bool{taken.Addr().String(): true, port.Address(0): true}
		for _, d := range debuggers {
			if seen[d.Address] || !strings.HasPrefix(d.Address, "127.0.0.1:") {
				t.Errorf("--debug=%s gave %s and %s", address, debuggers[0].Address, debuggers[1].Address)
			}
			seen[d.Address] = true
		}
	}
}

func TestADebugAddressWithoutAPortIsRefused(t *testing.T) {
	for _, address := range []string{"nonsense", "localhost:dlv", ":70000"} {
		_, err := assignDebuggers(address, 1, &port.Pool{})
		testenv.ErrorContains(t, err, address, "127.0.0.1:2345")
	}
}
