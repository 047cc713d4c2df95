package since

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/publish/internal/git"
)

func fromGit(ctx context.Context, ref string, present []Present) ([]pair, error) {
	scratch, err := process.NewTempDir("", "from")
	if err != nil {
		return nil, err
	}
	defer scratch.Remove()
	exported := map[string]string{}
	return fromCheckouts(ctx, present, func(dir string) (string, string, error) {
		commit, err := resolve(ctx, dir, ref)
		if err != nil {
			return "", "", err
		}
		root, err := repositoryRoot(ctx, dir)
		if err == nil && exported[root] == "" {
			exported[root] = filepath.Join(scratch.Path, strconv.Itoa(len(exported)))
			err = export(ctx, root, commit, exported[root])
		}
		return root, exported[root], err
	})
}

// resolve returns the commit that ref names in the repository of dir.
func resolve(ctx context.Context, dir, ref string) (string, error) {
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
