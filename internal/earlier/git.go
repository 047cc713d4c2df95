// Package earlier reads a project as it was at an earlier commit, for the commands that take --from.
package earlier

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/git"
	"github.com/operatorhost/operatorhost/internal/process"
)

// Commit is the files of one git ref, in each repository that is asked for. It writes only to a temporary folder.
type Commit struct {
	ref     string
	scratch *process.TempDir
	// exported is by the root of the repository.
	exported map[string]string
}

// Open reads nothing yet.
func Open(ref string) (*Commit, error) {
	scratch, err := process.NewTempDir("", "from")
	if err != nil {
		return nil, err
	}
	return &Commit{ref: ref, scratch: scratch, exported: map[string]string{}}, nil
}

// Close removes the files.
func (c *Commit) Close() { _ = c.scratch.Remove() }

// Checkout returns the earlier state of the repository that holds dir.
func (c *Commit) Checkout(ctx context.Context, dir string) (Checkout, error) {
	commit, err := Resolve(ctx, dir, c.ref)
	if err != nil {
		return Checkout{}, err
	}
	root, err := repositoryRoot(ctx, dir)
	if err == nil && c.exported[root] == "" {
		c.exported[root] = filepath.Join(c.scratch.Path, strconv.Itoa(len(c.exported)))
		err = export(ctx, root, commit, c.exported[root])
	}
	return Checkout{Present: root, Earlier: c.exported[root]}, err
}

// Resolve returns the commit that ref names in the repository of dir.
func Resolve(ctx context.Context, dir, ref string) (string, error) {
	if _, err := repositoryRoot(ctx, dir); err != nil {
		return "", fmt.Errorf("git finds no repository at %s (%w)", dir, err)
	}
	args := []string{"-c", "core.warnAmbiguousRefs=true", "rev-parse", "--verify", "--end-of-options", ref + "^{commit}"}
	commit, warnings, err := git.Run(ctx, dir, nil, args...)
	switch {
	case strings.Contains(warnings, "is ambiguous"):
		return "", fmt.Errorf("in the repository of %s it is ambiguous (write it in full, as in refs/tags/%s)", dir, ref)
	case err != nil:
		return "", fmt.Errorf("the repository of %s has no such commit (a shallow clone may have to fetch it)", dir)
	}
	return commit, nil
}

// repositoryRoot keeps the spelling of dir, where git's own answer would resolve its links.
func repositoryRoot(ctx context.Context, dir string) (string, error) {
	up, _, err := git.Run(ctx, dir, nil, "rev-parse", "--show-cdup")
	return filepath.Join(dir, up), err
}

// export goes through an index of its own, so the repository is only read. "git archive" would leave out what is marked export-ignore.
func export(ctx context.Context, root, commit, to string) error {
	env := []string{"GIT_INDEX_FILE=" + to + ".index", "GIT_LFS_SKIP_SMUDGE=1"}
	plain := []string{
		"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false",
		"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + to + ".none",
	}
	for _, args := range [][]string{{"read-tree", commit}, {"checkout-index", "--all", "--prefix=" + filepath.ToSlash(to) + "/"}} {
		if _, _, err := git.Run(ctx, root, env, slices.Concat(plain, args)...); err != nil {
			return fmt.Errorf("reading commit %s: %w", commit, err)
		}
	}
	return nil
}
