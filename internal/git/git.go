// Package git runs the git program.
package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/process"
)

// Run returns what git prints in dir, with env added to the environment. A failure's text is git's.
func Run(ctx context.Context, dir string, env []string, args ...string) (output, warnings string, err error) {
	var stdout, stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = slices.Concat(os.Environ(), env, []string{"LC_ALL=C"})
	if err := process.Run(ctx, cmd); err != nil {
		return "", stderr.String(), errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSpace(stdout.String()), stderr.String(), nil
}
