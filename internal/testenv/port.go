package testenv

import (
	"testing"

	"github.com/operatorhost/operatorhost/internal/port"
)

// FreeAddress returns an address on loopback that is kept for this test until it ends.
func FreeAddress(t testing.TB) string {
	t.Helper()
	pool := &port.Pool{}
	t.Cleanup(pool.Close)
	claimed, err := pool.Claim()
	Must(t, err)
	return port.Address(claimed)
}
