// Package quiet keeps what libraries print by themselves out of our output.
package quiet

import (
	"io"
	"log"
	"log/slog"
	"runtime"
	"strings"
	"sync"

	"k8s.io/klog/v2"
)

var installing sync.Mutex

// Log drops the lines that Helm and kustomize give to the standard logger. An AppHost's own lines still pass.
func Log() {
	installing.Lock()
	defer installing.Unlock()
	if _, installed := log.Writer().(filter); !installed {
		log.SetOutput(filter{log.Writer()})
	}
}

// Klog drops client-go's log, whose failures also reach us as errors. It is for the start of a program.
func Klog() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) }

type filter struct{ next io.Writer }

func (f filter) Write(line []byte) (int, error) {
	if caller := logCaller(); strings.HasPrefix(caller, "helm.sh/") || strings.HasPrefix(caller, "sigs.k8s.io/kustomize/") {
		return len(line), nil
	}
	return f.next.Write(line)
}

// logCaller returns the function that called the log package.
func logCaller() string {
	const own = 3 // Callers, logCaller and Write
	counters := make([]uintptr, 8)
	frames := runtime.CallersFrames(counters[:runtime.Callers(own, counters)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "log.") {
			return frame.Function
		}
	}
}
