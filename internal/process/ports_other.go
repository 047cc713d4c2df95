//go:build !linux

package process

// OpenPorts returns none, since only Linux shows a process's sockets without another program.
func OpenPorts(int) []int { return nil }
