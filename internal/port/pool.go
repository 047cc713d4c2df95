// Package port finds loopback ports for programs that will open them later, and again after each restart.
package port

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

const (
	loopback = "127.0.0.1"
	// Systems give connections and port 0 listeners a port above these, so none of those takes one while its program is down.
	// The dashboard's ports come next.
	first, count = 12000, 8000
	// claimOffset leads from a port to the UDP port that marks it as claimed. It is not 0, as a program may want both protocols.
	claimOffset = 10000
)

// Pool keeps the ports that it has handed out from every other Pool on this machine.
// Its zero value is ready for use, and it is safe for concurrent use.
type Pool struct {
	mu     sync.Mutex
	claims []net.PacketConn
}

// Claim returns a loopback port that nothing listens on.
func (p *Pool) Claim() (int, error) {
	var err error
	start := rand.IntN(count)
	for i := range count {
		port := first + (start+i)%count
		if err = p.claim(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("none of the ports from %d to %d is free: %w", first, first+count-1, err)
}

func (p *Pool) claim(port int) error {
	claim, err := net.ListenPacket("udp", Address(port+claimOffset))
	if err != nil {
		return err
	}
	if err := Check(Address(port)); err != nil {
		_ = claim.Close()
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.claims = append(p.claims, claim)
	return nil
}

// Close gives up all of its ports. So does the end of the process.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, claim := range p.claims {
		_ = claim.Close()
	}
	p.claims = nil
}

// Address returns HOST:PORT for a port of loopback.
func Address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// InUse reports whether something listens on a port of loopback.
func InUse(port int) bool { return Check(Address(port)) != nil }

// Check says why a program could not listen at an address.
func Check(address string) error {
	l, err := net.Listen("tcp", address)
	if err == nil {
		release(l)
	}
	return err
}
