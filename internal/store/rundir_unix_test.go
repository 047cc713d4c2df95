//go:build unix

package store_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestARunsFolderGoesWhenItIsKilled(t *testing.T) {
	if os.Getenv("BE_A_RUN") != "" {
		dir, err := store.CreateRunDir("app")
		testenv.Must(t, err)
		testenv.Must(t, store.WriteFile(filepath.Join(dir.Path, "mounts", "token"), []byte("secret")))
		fmt.Println(dir.Path)
		_, _ = io.Copy(io.Discard, os.Stdin)
		testenv.Must(t, dir.Remove())
		return
	}
	run := exec.Command(os.Args[0], "-test.run="+t.Name())
	run.Env = append(os.Environ(), "BE_A_RUN=1", "HOME="+t.TempDir(), "XDG_CACHE_HOME="+t.TempDir())
	_, err := run.StdinPipe()
	testenv.Must(t, err)
	stdout, err := run.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, run.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	dir := strings.TrimSpace(line)
	_, err = os.Stat(dir)
	_ = run.Process.Kill()
	_ = run.Wait()
	testenv.Must(t, err)
	testenv.Eventually(t, "the folder to go", func() error {
		if _, err := os.Stat(dir); err == nil {
			return fmt.Errorf("%s is still there", dir)
		}
		return nil
	})
}
