//go:build unix

package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAskingForLiveRunsRemovesNothing(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	var runs []*RunDir
	for _, appID := range []string{"app", "app", "other"} {
		run, err := CreateRunDir(appID)
		must(t, err)
		defer run.life.Release()
		runs = append(runs, run)
	}
	dead, live := runs[0], runs[1]
	dead.life.Release()

	found, err := LiveRuns("app")
	if err != nil || !slices.Equal(found, []string{live.Path}) {
		t.Errorf("got %v, %v; want only %s", found, err, live.Path)
	}
	_, err = os.Stat(dead.Path)
	must(t, err)

	must(t, RemoveDeadRuns())
	for _, run := range runs {
		if _, err := os.Stat(run.Path); (err == nil) == (run == dead) {
			t.Errorf("after removing dead runs, %s: %v", run.Path, err)
		}
	}
}

func TestAFallbackCacheThatOthersCanReachIsPassedOver(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	open := filepath.Join(os.TempDir(), fmt.Sprintf("cache-%d", os.Getuid()))
	must(t, os.Mkdir(open, 0o700))
	must(t, os.Chmod(open, 0o777))
	if filepath.Dir(CacheDir()) == open {
		t.Errorf("the cache is in %s", open)
	}
}
