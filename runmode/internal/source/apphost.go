package source

import (
	"context"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/runmode/internal/watch"
)

// WatchAppHost calls edited each time that the Go files in an AppHost's folder come to differ from what
// they were at first, or to match that again. It returns when ctx ends, or at once if the folder holds no AppHost.
func WatchAppHost(ctx context.Context, dir string, edited func(bool)) error {
	if gobuild.ProgramIn(dir) != gobuild.AppHostProgram {
		return nil
	}
	files, err := watch.New()
	if err != nil {
		return err
	}
	defer files.Close()
	if err := files.Set([]string{dir}); err != nil {
		return err
	}
	original, differs := digest(gobuild.SourceFiles(dir)), false
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-files.Changes():
		}
		if differs != (digest(gobuild.SourceFiles(dir)) != original) {
			differs = !differs
			edited(differs)
		}
	}
}
