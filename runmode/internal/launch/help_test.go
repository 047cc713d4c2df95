//go:build unix

package launch

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestHelpThatTimesOutSaysSo(t *testing.T) {
	t.Parallel()
	for ending, want := range map[string]bool{"exit 2": false, "exec sleep 600": true} {
		program := filepath.Join(t.TempDir(), "operator")
		// A process forked meanwhile would hold the file open, and the script could not start.
		syscall.ForkLock.RLock()
		err := os.WriteFile(program, []byte("#!/bin/sh\necho '  -verbose'\n"+ending+"\n"), 0o700)
		syscall.ForkLock.RUnlock()
		testenv.Must(t, err)
		help, timedOut, err := AskHelp(t.Context(), program, nil, nil)
		if err != nil || timedOut != want || !help["verbose"].Bool {
			t.Errorf("%s: got %v, timed out %t, %v", ending, help, timedOut, err)
		}
	}
}
