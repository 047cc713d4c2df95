package process

import (
	"bytes"
	"fmt"
	"os"
)

// Suspended reports whether a signal has stopped a process. It can tell only on Linux.
func Suspended(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return bytes.Contains(status, []byte("\nState:\tT"))
}
