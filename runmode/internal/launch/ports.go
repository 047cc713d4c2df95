package launch

const loopback = "127.0.0.1"

// Ports gives each container port a free local one, the same at every reload. Its zero value is ready for use.
type Ports struct{ local map[int32]int }

func (p *Ports) get(port int32) (int, error) {
	if local, ok := p.local[port]; ok {
		return local, nil
	}
	local, err := FreePort()
	if err == nil {
		if p.local == nil {
			p.local = map[int32]int{}
		}
		p.local[port] = local
	}
	return local, err
}
