package launch

import "github.com/operatorhost/operatorhost/internal/port"

const loopback = "127.0.0.1"

// Ports gives each of an operator's container ports a free local one, the same at every reload.
type Ports struct {
	pool  *port.Pool
	local map[int32]int
}

// NewPorts claims its ports from the run's pool.
func NewPorts(pool *port.Pool) *Ports { return &Ports{pool: pool, local: map[int32]int{}} }

func (p *Ports) get(container int32) (int, error) {
	if local, ok := p.local[container]; ok {
		return local, nil
	}
	local, err := p.pool.Claim()
	if err == nil {
		p.local[container] = local
	}
	return local, err
}
