package port

import (
	"net"
	"testing"
)

func claimMany(t *testing.T, p *Pool, n int) map[int]bool {
	t.Helper()
	t.Cleanup(p.Close)
	claimed := map[int]bool{}
	for range n {
		port, err := p.Claim()
		if err != nil {
			t.Fatal(err)
		}
		claimed[port] = true
	}
	if len(claimed) != n {
		t.Fatalf("%d claims gave %d ports", n, len(claimed))
	}
	return claimed
}

// Pools share nothing in memory, so two of them stand for two runs.
func TestTwoPoolsShareNoPort(t *testing.T) {
	ours := claimMany(t, &Pool{}, 300)
	for port := range claimMany(t, &Pool{}, 300) {
		if ours[port] {
			t.Errorf("both have port %d", port)
		}
	}
}

func TestTheSystemHandsOutNoClaimedPort(t *testing.T) {
	claimed := claimMany(t, &Pool{}, 300)
	for range 500 {
		l, err := net.Listen("tcp", Address(0))
		if err != nil {
			t.Fatal(err)
		}
		if port := l.Addr().(*net.TCPAddr).Port; claimed[port] {
			t.Errorf("a listener was given port %d", port)
		}
		release(l)
	}
}

func TestAProgramCanOpenAClaimedPortAndNoLaterPoolTakesIt(t *testing.T) {
	var earlier, later Pool
	defer later.Close()
	for port := range claimMany(t, &earlier, 1) {
		l, err := net.Listen("tcp", Address(port))
		if err != nil {
			t.Fatal(err)
		}
		defer release(l)
		earlier.Close()
		if later.claim(port) == nil {
			t.Errorf("port %d was claimed while a program listens on it", port)
		}
	}
}

func TestCloseEndsTheClaims(t *testing.T) {
	var earlier, later Pool
	defer later.Close()
	claimed := claimMany(t, &earlier, 20)
	earlier.Close()
	// A run elsewhere on the machine may be quicker to one of them.
	for port := range claimed {
		if later.claim(port) == nil {
			return
		}
	}
	t.Error("none of the ports could be claimed again")
}
