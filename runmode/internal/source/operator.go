package source

import (
	"context"
	"slices"
	"time"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/project/code"
	"github.com/operatorhost/operatorhost/internal/project/program"
	"github.com/operatorhost/operatorhost/runmode/internal/images"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// Operator loads an operator. It needs a cluster only to make images. One load must end before the next begins.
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
	// Images is nil where nothing is going to run.
	Images *images.Destination

	// overlaid says that the last load generated code, which the next build will need too.
	overlaid bool
	// main is the last load's, or nil.
	main    *program.Program
	code    code.Reader
	help    helpCache
	builder hookedBuild
	// operands are the last load's.
	operands *operands
	pod      *podTarget
}

// Load reads and builds the operator, and has the watcher follow its files.
func (o *Operator) Load(ctx context.Context) (*Version, error) {
	if err := o.findPodTarget(ctx); err != nil {
		return nil, err
	}
	step := o.Report.Step("Building")
	o.builder.progress = step.Detail
	read := time.Now()
	named := &operands{to: o.Images, report: o.Report, names: map[string]string{}}
	o.operands = named
	v, err := o.loadAndBuild(ctx, &read)
	if err == nil {
		err = o.finish(ctx, v)
	}
	_ = step.Done(err)
	if ctx.Err() == nil {
		var spec gobuild.Spec
		if o.main != nil {
			spec = o.buildSpec()
		}
		o.Watcher.follow(read, func(ctx context.Context) ([]string, bool, error) { return named.inputs(ctx, v, spec) })
	}
	if err != nil {
		return nil, err
	}
	o.Report.WarnOnce(v.Project.Warnings...)
	if v.Main.Doubt != "" {
		o.Report.WarnOnce(v.Main.Doubt)
	}
	return v, nil
}

// MoveTo changes the project's place, and forgets what was found at the old one.
func (o *Operator) MoveTo(checkout model.Source) {
	o.Spec.Source = checkout
	o.main, o.overlaid, o.code, o.builder = nil, false, code.Reader{}, hookedBuild{}
}

func (o *Operator) buildSpec() gobuild.Spec {
	spec := project.BuildSpec(o.Spec, o.main)
	spec.Output, spec.Debug = outputPath(o.Spec.Source.CacheDir, o.Spec.Name), o.Debug
	return o.pod.adjust(spec)
}

// loadAndBuild returns the version if the manifests could be read, even when the build fails.
func (o *Operator) loadAndBuild(ctx context.Context, read *time.Time) (*Version, error) {
	if o.main == nil {
		// The workload may settle what this cannot, and its error is then reported.
		o.main, _ = project.FindProgram(o.Spec, nil)
	}
	// The build starts at once, on the bet that the manifests will change neither the main package nor its code.
	buildCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	built := make(chan error, 1)
	bet := o.main
	early := bet != nil && len(o.Spec.Source.Generate) == 0 && !o.overlaid
	if early {
		spec := o.buildSpec()
		go func() { built <- o.builder.build(buildCtx, o.Spec.Run, spec, o.Report) }()
	} else {
		built <- nil
	}
	v, err := o.read(ctx, read)
	early = early && err == nil && v.Project.Overlay == "" && v.Main.Dir == bet.Dir
	if !early {
		cancel()
	}
	buildErr := <-built
	if err != nil {
		return nil, err
	}
	spec := o.buildSpec()
	spec.Overlay = v.Project.Overlay
	o.overlaid = spec.Overlay != ""
	if !early {
		buildErr = o.builder.build(ctx, o.Spec.Run, spec, o.Report)
	}
	if buildErr != nil {
		return v, buildErr
	}
	v.NoNetwork = o.builder.without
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
	main, err := project.FindProgram(o.Spec, p)
	if err != nil {
		return nil, err
	}
	v, err := newVersion(ctx, o.Spec, p, o.Values.WithImages(o.operands.name), o.pod != nil, o.Report)
	if err != nil {
		return nil, err
	}
	v.Images = o.operands.built
	o.main, v.Main, v.Code = main, main, o.code.Read(main.Dir)
	for _, file := range main.Layout.Needed() {
		v.inputs = append(v.inputs, file.From)
	}
	return v, nil
}

func (o *Operator) finish(ctx context.Context, v *Version) (err error) {
	switch err = o.useOwnImage(ctx, v); {
	case err != nil:
	case o.pod != nil:
		err = o.finishForPod(ctx, v)
	default:
		v.Help, err = o.help.of(ctx, v, o.Report)
	}
	if err == nil {
		v.Fingerprint, err = v.fingerprint()
	}
	if err != nil {
		v.Program.Discard()
	}
	return err
}

// inputs lists the files to watch. The version is nil if the manifests could not be read, and the spec is empty if no main package was found.
func inputs(ctx context.Context, v *Version, spec gobuild.Spec) (paths []string, complete bool, err error) {
	if v != nil {
		paths = slices.Clone(v.inputs)
	}
	if spec.Dir == "" {
		// The load has reported it.
		return paths, false, nil
	}
	packages, err := gobuild.Inputs(ctx, spec)
	return append(paths, packages...), v != nil && err == nil, err
}
