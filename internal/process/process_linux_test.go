package process

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// This package is tested under the race detector, so its tests import nothing of Kubernetes, and so not testenv.

var starters = map[string]func(*exec.Cmd) (*Process, error){"group": Start, "foreground": StartInForeground}

// family is a child with a grandchild. It ignores SIGTERM, and prints both IDs.
const family = `trap '' TERM; sh -c 'sleep 600 & echo $PPID $!; wait' & wait`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// readFamily returns a function that waits until the processes whose IDs are on the next line are gone.
func readFamily(t *testing.T, output io.Reader) (awaitGone func()) {
	var child, grandchild int
	_, err := fmt.Fscanln(output, &child, &grandchild)
	must(t, err)
	return func() {
		for _, pid := range []int{child, grandchild} {
			eventually(t, fmt.Sprint("the end of process ", pid), func() bool {
				stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
				return err != nil || bytes.Contains(stat, []byte(") Z "))
			})
		}
	}
}

func TestStopKillsDescendantsAfterTheGracePeriod(t *testing.T) {
	for name, start := range starters {
		t.Run(name, func(t *testing.T) {
			output, input := io.Pipe()
			cmd := exec.Command("sh", "-c", family)
			cmd.Stdout = input
			p, err := start(cmd)
			must(t, err)
			awaitGone := readFamily(t, output)
			if !p.Stop(10 * time.Millisecond) {
				t.Error("Stop says that it did not have to kill")
			}
			awaitGone()
		})
	}
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	if name := os.Getenv("TEST_AS_PARENT"); name != "" {
		dir, err := NewTempDir("", "test")
		must(t, err)
		cmd := exec.Command("sh", "-c", "touch litter; "+family)
		cmd.Dir, cmd.Stdout = dir.Path, os.Stdout
		dir.ShareWith(cmd)
		p, err := starters[name](cmd)
		must(t, err)
		fmt.Fprintln(os.Stderr, "started")
		must(t, p.Wait())
	}
	for name := range starters {
		t.Run(name, func(t *testing.T) {
			temp := t.TempDir()
			parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNothingOutlivesAKilledParent$")
			parent.Env = append(os.Environ(), "TEST_AS_PARENT="+name, "TMPDIR="+temp)
			stdout, err := parent.StdoutPipe()
			must(t, err)
			stderr, err := parent.StderrPipe()
			must(t, err)
			must(t, parent.Start())
			awaitGone := readFamily(t, stdout)
			_, err = fmt.Fscanln(stderr, new(string))
			must(t, err)
			must(t, parent.Process.Kill())
			_ = parent.Wait()
			awaitGone()
			eventually(t, "the temporary folder to go", func() bool {
				left, _ := os.ReadDir(temp)
				return len(left) == 0
			})
		})
	}
}
