package release

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/git"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
)

// commit is the source of a release. It is the only thing that gives the release a time.
type commit struct {
	// hash and created are empty outside a git repository.
	hash, created string
	// dirty says that the source differs from the commit.
	dirty    bool
	warnings []string
}

// revision is what an image's label says.
func (c commit) revision() string {
	if c.dirty {
		return c.hash + "-dirty"
	}
	return c.hash
}

func readCommit(ctx context.Context, dir, output string, version artifact.Version) (c commit) {
	ask := func(args ...string) (string, error) {
		// Without the variable, git would rewrite its index.
		answer, _, err := git.Run(ctx, dir, []string{"GIT_OPTIONAL_LOCKS=0"}, args...)
		return answer, err
	}
	head, err := ask("log", "-1", "--no-show-signature", "--format=%H %ct")
	hash, seconds, _ := strings.Cut(head, " ")
	unix, notATime := strconv.ParseInt(seconds, 10, 64)
	if err != nil || notATime != nil {
		c.warnings = append(c.warnings, fmt.Sprintf("git finds no commit at %s, so the release names no revision and no date", dir))
		return c
	}
	c.hash, c.created = hash, time.Unix(unix, 0).UTC().Format(time.RFC3339)

	changed, err := changedFiles(ask, dir, output)
	if err != nil {
		changed = []string{"git cannot list them: " + err.Error()}
	}
	if c.dirty = len(changed) > 0; c.dirty {
		const shown = 5
		if len(changed) > shown {
			changed = append(changed[:shown], fmt.Sprintf("and %d more", len(changed)-shown))
		}
		c.warnings = append(c.warnings, fmt.Sprintf("the source has uncommitted changes (%s), so the release is marked dirty "+
			"and nobody can make it again from the commit: commit them first", strings.Join(changed, ", ")))
	}
	if tagged, err := ask("rev-parse", "--verify", "--quiet", "refs/tags/"+version.Typed+"^{commit}"); err == nil && tagged != hash {
		c.warnings = append(c.warnings, fmt.Sprintf("the git tag %s is on commit %.12s, and this release is of %.12s: check out the tag",
			version.Typed, tagged, hash))
	}
	return c
}

// changedFiles counts a new file only if it is Go source. Others, such as the output of builds, lie about in most checkouts.
func changedFiles(ask func(...string) (string, error), dir, output string) ([]string, error) {
	up, err := ask("rev-parse", "--show-cdup")
	if err != nil {
		return nil, err
	}
	status, err := ask("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--branch")
	var changed []string
	// The first entry is the branch.
	for _, entry := range slices.Delete(strings.Split(status, "\x00"), 0, 1) {
		if len(entry) < len("XY f") {
			continue
		}
		name, isNew := entry[3:], strings.HasPrefix(entry, "??")
		if (!isNew || strings.HasSuffix(name, ".go")) && !within(filepath.Join(dir, up, name), output) {
			changed = append(changed, name)
		}
	}
	return changed, err
}
