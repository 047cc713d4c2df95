package gobuild

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/operatorhost/operatorhost/internal/process"
)

// NewWorkDir makes a temporary folder for one go command, and returns the variables that lead the command and its
// tools there. A go command that is killed leaves its work behind, which can be hundreds of megabytes.
func NewWorkDir() (dir *process.TempDir, env []string, err error) {
	chosen := os.Getenv("GOTMPDIR")
	if dir, err = process.NewTempDir(chosen, "go"); err != nil {
		return nil, nil, fmt.Errorf("making a temporary folder for the go command: %w: set TMPDIR to one that can be written", err)
	}
	env = []string{"TMPDIR=" + dir.Path, "TMP=" + dir.Path}
	// Otherwise a choice made with "go env -w" would be overridden.
	if chosen != "" {
		env = append(env, "GOTMPDIR="+dir.Path)
	}
	return dir, env, nil
}

// Run runs a go command to its end, or until ctx ends, in a work folder that is then removed.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	dir, env, err := NewWorkDir()
	if err != nil {
		return err
	}
	defer dir.Remove()
	cmd.Env = append(cmd.Environ(), env...)
	dir.ShareWith(cmd)
	return process.Run(ctx, cmd)
}
