package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

type tree struct {
	*Watcher
	t   *testing.T
	dir string
}

func newTree(t *testing.T) tree {
	w, err := New()
	tr := tree{Watcher: w, t: t, dir: filepath.Join(t.TempDir(), "my [code]")}
	tr.must(err)
	t.Cleanup(w.Close)
	return tr
}

func (tr tree) must(err error) {
	tr.t.Helper()
	if err != nil {
		tr.t.Fatal(err)
	}
}

func (tr tree) path(name string) string { return filepath.Join(tr.dir, name) }

func (tr tree) write(names ...string) {
	for _, name := range names {
		tr.must(os.MkdirAll(filepath.Dir(tr.path(name)), 0o755))
		tr.must(os.WriteFile(tr.path(name), []byte("text"), 0o644))
	}
}

func (tr tree) set(names ...string) {
	var paths []string
	for _, name := range names {
		paths = append(paths, tr.path(name))
	}
	tr.must(tr.Set(paths))
}

func (tr tree) changed() {
	tr.t.Helper()
	select {
	case <-tr.Changes():
	case <-time.After(time.Minute):
		tr.t.Fatal("no change was reported")
	}
}

func TestChangesAreReported(t *testing.T) {
	for name, change := range map[string]func(tree){
		"an edit of the same size": func(tr tree) { tr.write("pkg/a.go") },
		"a new source file":        func(tr tree) { tr.write("pkg/b.go") },
		"a new manifest":           func(tr tree) { tr.write("pkg/crd.YML") },
		"a removal":                func(tr tree) { tr.must(os.Remove(tr.path("pkg/a.go"))) },
		"a folder moved away":      func(tr tree) { tr.must(os.Rename(tr.path("pkg"), tr.path("old"))) },
		"a path that is new":       func(tr tree) { tr.write("not/there/yet/a.go") },
		"a match for a pattern":    func(tr tree) { tr.write("pkg/page.html") },
		"the target of a link":     func(tr tree) { tr.write("elsewhere/real.txt") },
		"a save by renaming": func(tr tree) {
			tr.write("go.mod.tmp")
			tr.must(os.Rename(tr.path("go.mod.tmp"), tr.path("go.mod")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTree(t)
			tr.write("pkg/a.go", "go.mod", "elsewhere/real.txt")
			tr.must(os.Symlink(tr.path("elsewhere/real.txt"), tr.path("link")))
			tr.set("pkg", "go.mod", "not/there/yet", "pkg/*.html", "link")
			change(tr)
			tr.changed()
		})
	}
}

func TestOtherFilesDoNotCount(t *testing.T) {
	tr := newTree(t)
	tr.write("pkg/a.go", "dropped/a.go", "assets/a.txt")
	tr.set("pkg", "dropped")
	tr.set("pkg", "assets/*")
	tr.write("pkg/a_test.go", "pkg/.a.go.swp", "pkg/a.go~", "pkg/.#a.go", "pkg/#a.go#", "pkg/4913", "pkg/notes.md",
		"pkg/.hidden.yaml", "pkg/sub/a.go", "beside.go", "dropped/a.go", "assets/a.txt~")
	if tr.look() {
		t.Error("a look found a change")
	}
	select {
	case <-tr.Changes():
		t.Error("a change was reported")
	case <-time.After(5 * quiet):
	}
}

func TestAFolderThatIsMadeAgainStaysWatched(t *testing.T) {
	tr := newTree(t)
	tr.write("api/v1/a.go")
	tr.set("api/v1")
	for i := range 10 {
		tr.must(os.RemoveAll(tr.path("api")))
		if i%2 == 0 {
			tr.changed()
		}
		tr.write(fmt.Sprintf("api/v1/a%d.go", i))
		tr.changed()
		tr.write("api/v1/b.go")
		tr.changed()
	}
}

func TestWatchingSurvivesFoldersThatVanishAndComeBack(t *testing.T) {
	for how, vanish := range map[string]func(path string) error{
		"removed": os.RemoveAll,
		"moved":   func(path string) error { return os.Rename(path, path+".old") },
	} {
		for _, folder := range []string{"repo", "repo/project", "repo/project/internal", "repo/project/internal/api/v1"} {
			t.Run(how+" "+folder, func(t *testing.T) {
				t.Parallel()
				const api = "repo/project/internal/api/v1"
				tr := newTree(t)
				tr.write(api + "/a.go")
				tr.set(api)
				tr.must(vanish(tr.path(folder)))
				tr.changed()
				tr.write(api + "/b.go")
				tr.changed()
				tr.write(api + "/c.go")
				tr.changed()
			})
		}
	}
}

func TestAFolderThatIsSwappedForAnotherStaysWatched(t *testing.T) {
	t.Parallel()
	tr := newTree(t)
	tr.write("project/internal/api/a.go", "other/internal/api/b.go")
	tr.set("project/internal/api")
	tr.must(os.Rename(tr.path("project"), tr.path("old")))
	tr.must(os.Rename(tr.path("other"), tr.path("project")))
	tr.changed()
	tr.write("project/internal/api/c.go")
	tr.changed()
}

func TestNoChangeIsLostAcrossSet(t *testing.T) {
	tr := newTree(t)
	tr.write("pkg/a.go")
	tr.set("pkg")
	for i := range 10 {
		tr.write(fmt.Sprintf("pkg/new%d.go", i))
		tr.set("pkg", fmt.Sprint("other", i))
		tr.changed()
	}
}

func TestLimitsNameTheirSetting(t *testing.T) {
	for errno, setting := range map[syscall.Errno]string{syscall.ENOSPC: "max_user_watches", syscall.EMFILE: "max_user_instances"} {
		if err := explain("pkg", fmt.Errorf("adding: %w", errno)); !strings.Contains(err.Error(), setting) {
			t.Errorf("%v does not name %s", err, setting)
		}
	}
}
