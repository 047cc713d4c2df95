package runmode

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/launch"
)

// prepare reads and builds the operator. It needs no cluster, and disturbs no running process.
func (o *operator) prepare(ctx context.Context) (*version, error) {
	spec, err := project.BuildSpec(o.Operator)
	if err != nil {
		return nil, err
	}
	spec.Output = filepath.Join(o.Source.CacheDir, "bin", programName(o.Name))
	spec.Debug = o.debugAddress != ""
	o.sources.read = time.Now()
	step := o.progress.Step("Building %s", o.Name)
	v, err := o.loadAndBuild(ctx, spec)
	if err := step.Done(err); err != nil {
		return nil, err
	}
	o.warn(v.project.Warnings...)
	return v, nil
}

func (o *operator) loadAndBuild(ctx context.Context, spec gobuild.Spec) (*version, error) {
	// The build starts at once, on the bet that generation will not change the code.
	buildCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	built := make(chan error, 1)
	early := len(o.Source.Generate) == 0 && (o.current == nil || o.current.project.Overlay == "")
	if early {
		go func() { built <- gobuild.Build(buildCtx, spec) }()
	} else {
		built <- nil
	}
	v, err := o.load(ctx)
	if err != nil || v.project.Overlay != "" {
		cancel()
	}
	buildErr := <-built
	if err != nil {
		return nil, err
	}
	if final := spec; !early || v.project.Overlay != "" {
		final.Overlay = v.project.Overlay
		buildErr = gobuild.Build(ctx, final)
	}
	if buildErr != nil {
		return nil, o.named(buildErr)
	}

	// The build's output stays where the next build looks for it. The process runs a copy that no build replaces.
	o.builds++
	v.program = o.path("bin", strconv.Itoa(o.builds), programName(o.Name))
	if err := linkOrCopy(spec.Output, v.program); err != nil {
		return nil, o.named(err)
	}
	if v.fingerprint, err = o.fingerprint(v); err != nil {
		return nil, o.named(err)
	}
	// Asking a program that lists no flags may have started it, which once is enough.
	if old := o.current; old != nil && (len(old.help) == 0 || old.fingerprint == v.fingerprint) {
		v.help = old.help
		return v, nil
	}
	args, _ := launch.ContainerArgs(v.project.Container())
	var timedOut bool
	v.help, timedOut, err = launch.AskHelp(ctx, v.program, launch.Subcommand(append(args, v.args...)), o.literalEnv(v))
	if timedOut {
		o.warn("it did not answer --help in time, so only the flags that its Deployment passes are known")
	}
	return v, o.named(err)
}

// literalEnv is for asking --help. A program that starts for real instead must
// still see the addresses that the AppHost has put in place of its defaults.
func (o *operator) literalEnv(v *version) []string {
	var env []string
	for _, variable := range append(v.project.Container().DeepCopy().Env, v.env...) {
		if variable.ValueFrom == nil {
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	return env
}

func programName(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

func linkOrCopy(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	// Windows would not let the next build replace a running program under its other name.
	if runtime.GOOS != "windows" && os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// A process forked meanwhile would inherit the open file, and the program could not start.
	return withoutForks(func() error { return os.WriteFile(to, data, 0o700) })
}

func withoutForks(do func() error) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return do()
}
