package process

import (
	"os"

	"github.com/prometheus/procfs"
)

// DescendantPrograms returns the paths of the programs that run below this process. It leaves out what cannot be read.
func DescendantPrograms() (paths []string) {
	all, _ := procfs.AllProcs()
	children := map[int][]procfs.Proc{}
	for _, proc := range all {
		if stat, err := proc.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], proc)
		}
	}
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		queue = append(queue, children[queue[0].PID]...)
		// An ID that was reused during the reading could otherwise make a loop.
		delete(children, queue[0].PID)
		if path, _ := queue[0].Executable(); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}
