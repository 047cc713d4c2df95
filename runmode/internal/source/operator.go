package source

import (
	"context"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// Operator loads an operator. It needs no cluster. One load must end before the next begins.
type Operator struct {
	Spec *model.Operator
	// Namespace, if set, replaces the manifests' own.
	Namespace string
	// Dir is a private folder for its programs.
	Dir     string
	Debug   bool
	Values  *launch.Values
	Watcher *Watcher
	Report  *progress.Resource

	// overlaid says that the last load generated code, which the next build will need too.
	overlaid bool
	help     helpCache
}

// Load reads and builds the operator, and has the watcher follow its files.
func (o *Operator) Load(ctx context.Context) (*Version, error) {
	step := o.Report.Step("Building")
	read := time.Now()
	v, err := o.loadAndBuild(ctx, &read)
	if err == nil {
		err = o.finish(ctx, v)
	}
	_ = step.Done(err)
	if ctx.Err() == nil {
		o.Watcher.follow(read, func(ctx context.Context) ([]string, bool, error) { return o.inputs(ctx, v) })
	}
	if err != nil {
		return nil, err
	}
	o.Report.WarnOnce(v.Project.Warnings...)
	return v, nil
}

func (o *Operator) buildSpec() (gobuild.Spec, error) {
	spec, err := project.BuildSpec(o.Spec)
	spec.Output, spec.Debug = outputPath(o.Spec.Source.CacheDir, o.Spec.Name), o.Debug
	return spec, err
}

// loadAndBuild returns the version if the manifests could be read, even when the build fails.
func (o *Operator) loadAndBuild(ctx context.Context, read *time.Time) (*Version, error) {
	spec, err := o.buildSpec()
	if err != nil {
		return nil, err
	}
	// The build starts at once, on the bet that generation will not change the code.
	buildCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	built := make(chan error, 1)
	early := len(o.Spec.Source.Generate) == 0 && !o.overlaid
	if early {
		go func() { built <- gobuild.Build(buildCtx, spec) }()
	} else {
		built <- nil
	}
	v, err := o.read(ctx, read)
	if err != nil || v.Project.Overlay != "" {
		cancel()
	}
	buildErr := <-built
	if err != nil {
		return nil, err
	}
	spec.Overlay = v.Project.Overlay
	o.overlaid = spec.Overlay != ""
	if !early || o.overlaid {
		buildErr = gobuild.Build(ctx, spec)
	}
	if buildErr != nil {
		return v, buildErr
	}
	v.Program, err = keep(spec.Output, o.Dir)
	return v, err
}

// read moves the time of reading past the project's generate command, whose writes are not the user's edits.
func (o *Operator) read(ctx context.Context, at *time.Time) (*Version, error) {
	var p *project.Project
	var err error
	load := func() { p, err = project.LoadOperator(ctx, o.Spec) }
	if len(o.Spec.Source.Generate) > 0 {
		o.Watcher.ignoreWrites(load)
		*at = time.Now()
	} else {
		load()
	}
	if err != nil {
		return nil, err
	}
	if o.Namespace != "" {
		if p, err = p.InNamespace(o.Namespace); err != nil {
			return nil, err
		}
	}
	return newVersion(ctx, o.Spec, p, o.Values, o.Report)
}

func (o *Operator) finish(ctx context.Context, v *Version) (err error) {
	if v.Help, err = o.help.of(ctx, v, o.Report); err == nil {
		v.Fingerprint, err = v.fingerprint()
	}
	if err != nil {
		v.Program.Discard()
	}
	return err
}

// inputs lists the files to watch. The version is nil if the manifests could not be read.
func (o *Operator) inputs(ctx context.Context, v *Version) (paths []string, complete bool, err error) {
	if v != nil {
		paths = slices.Clone(v.inputs)
	}
	spec, err := o.buildSpec()
	if err != nil {
		// The load has reported it.
		return paths, false, nil
	}
	code, err := gobuild.Inputs(ctx, spec)
	return append(paths, code...), v != nil && err == nil, err
}
