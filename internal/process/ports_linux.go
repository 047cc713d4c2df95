package process

import (
	"fmt"
	"slices"

	"github.com/prometheus/procfs"
)

// listening is TCP_LISTEN in the kernel's tables.
const listening = 0x0A

// OpenPorts returns the TCP ports on which a process listens on all interfaces. It returns none if that cannot be read.
func OpenPorts(pid int) (ports []int) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	proc, err := fs.Proc(pid)
	if err != nil {
		return nil
	}
	open, _ := proc.FileDescriptorTargets()
	v4, _ := fs.NetTCP()  //nolint:staticcheck // Netlink is faster, and a few reads do not need that.
	v6, _ := fs.NetTCP6() //nolint:staticcheck // As above.
	for _, socket := range append(v4, v6...) {
		if socket.St == listening && socket.LocalAddr.IsUnspecified() && slices.Contains(open, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			ports = append(ports, int(socket.LocalPort))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
