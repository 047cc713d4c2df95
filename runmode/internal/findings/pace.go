package findings

import "time"

// shortestPace is that of 60 requests a second. An operator that writes faster is busy for most of the time anyway.
const shortestPace = 15 * time.Millisecond

// pace recognises a client's rate limit, which lets the writes to one kind out at even intervals.
type pace struct {
	last     time.Time
	interval time.Duration
}

// next takes the start of a write, and reports whether the limit seems to have held that write back.
func (p *pace) next(start time.Time) bool {
	interval := start.Sub(p.last)
	even := (interval - p.interval).Abs() < interval/4
	p.last, p.interval = start, interval
	return even && interval >= shortestPace && interval < promptly
}
