package source

import (
	"context"
	"fmt"
	"time"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// GoApp builds a Go app.
type GoApp struct {
	Spec *model.Resource
	// Dir is a private folder for its programs.
	Dir     string
	Watcher *Watcher
	Report  *progress.Resource
}

// Build compiles the app, and has the watcher follow its files.
func (a GoApp) Build(ctx context.Context) (Program, error) {
	spec := gobuild.Spec{Dir: a.Spec.Dir, Output: outputPath(a.Spec.CacheDir, a.Spec.Name), Scratch: a.Spec.CacheDir}
	defer a.Watcher.follow(time.Now(), func(ctx context.Context) ([]string, bool, error) {
		paths, err := gobuild.Inputs(ctx, spec)
		return paths, err == nil, nil
	})
	if gobuild.ProgramIn(a.Spec.Dir) == gobuild.NoProgram {
		return Program{}, fmt.Errorf("%s is not a main package", a.Spec.Dir)
	}
	step := a.Report.Step("Building")
	shown := spec
	shown.Progress = step.Detail
	if err := step.Done(gobuild.Build(ctx, shown)); err != nil {
		return Program{}, err
	}
	return keep(spec.Output, a.Dir)
}
