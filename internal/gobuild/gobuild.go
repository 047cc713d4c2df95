// Package gobuild runs the go command on a user's code without writing to its folder.
package gobuild

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Spec is one program to compile. The user's environment applies, so that the
// build shares their cache.
type Spec struct {
	// Dir is the main package's folder.
	Dir string
	// Output is the program's path, as an absolute path.
	Output  string
	Tags    []string
	LDFlags []string
	// Overlay is a file for -overlay.
	Overlay string
	// Flags are further flags for go build.
	Flags []string
	// Env is added to the environment.
	Env []string
	// Debug keeps symbols and turns optimisation off. Otherwise symbols are
	// stripped, which takes a quarter off the time to link.
	Debug bool
	// Scratch is a folder for a private go.sum, used when the module has none.
	Scratch string
	// PrivateModule uses Scratch even if there is a go.sum, so that the go command may add to it.
	PrivateModule bool
	// Progress, if set, is told how far a long compile has come.
	Progress func(format string, args ...any)
}

// slots keeps many operators from linking at once, which takes nearly a gigabyte each.
var slots = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2))

// Build compiles the program. A failure's text holds the compiler's message.
func Build(ctx context.Context, spec Spec) error {
	ldflags, flags := slices.Concat(spec.inheritedLDFlags(), spec.LDFlags), spec.Flags
	if spec.Debug {
		// An IDE sets breakpoints by absolute path, which -trimpath in GOFLAGS would remove.
		flags = append([]string{"-gcflags=all=-N -l", "-trimpath=false"}, flags...)
		ldflags = append(ldflags, "-s=false", "-w=false")
	} else {
		ldflags = append([]string{"-s", "-w"}, ldflags...)
	}
	flags = append([]string{"-ldflags=" + strings.Join(ldflags, " ")}, flags...)
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// A rebuild is mostly the linker, which keeps nearly all that it allocates, so collecting gains little.
	if exists(spec.Output) && !spec.Debug && spec.getenv("GOGC") == "" {
		spec.Env = append(slices.Clip(spec.Env), "GOGC=1000")
	}
	load, err := spec.LoadFlags()
	if err != nil {
		return err
	}
	return spec.compile(ctx, slices.Concat(load, flags))
}

// compile lists the packages only once a compile has turned out to be long, as that takes half a second.
func (s Spec) compile(ctx context.Context, flags []string) error {
	var listing sync.WaitGroup
	defer listing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	meter := &Meter{Show: s.Progress}
	if s.Progress != nil {
		meter.long = func() {
			listing.Go(func() {
				// Without the list there is only no bar.
				packages, _ := Go(ctx, s.Dir, s.Env, slices.Concat([]string{"list", "-deps", MeterFields}, flags, []string{"."})...)
				_, _ = meter.Expect(packages)
			})
		}
	}
	_, err := goWith(ctx, s.Dir, s.Env, meter, slices.Concat([]string{"build", "-v", "-o", s.Output}, flags, []string{"."}))
	return err
}

// LoadFlags returns the flags that make any go command see the same files as the build.
func (s Spec) LoadFlags() ([]string, error) {
	flags, err := s.moduleFlags()
	if err != nil {
		return nil, err
	}
	if len(s.Tags) > 0 {
		flags = append(flags, "-tags="+strings.Join(s.Tags, ","))
	}
	if s.Overlay != "" {
		flags = append(flags, "-overlay="+s.Overlay)
	}
	return flags, nil
}

func (s Spec) run(ctx context.Context, verb string, args ...string) ([]byte, error) {
	flags, err := s.LoadFlags()
	if err != nil {
		return nil, err
	}
	return Go(ctx, s.Dir, s.Env, append(append([]string{verb}, flags...), args...)...)
}

// Go runs the go command in dir, with env added to the environment, and returns its standard output.
func Go(ctx context.Context, dir string, env []string, args ...string) ([]byte, error) {
	return goWith(ctx, dir, env, new(strings.Builder), args)
}

// messages keeps what the go command says on its standard error.
type messages interface {
	io.Writer
	fmt.Stringer
}

func goWith(ctx context.Context, dir string, env []string, stderr messages, args []string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), "PWD="+dir), env...)
	var stdout bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, stderr
	switch err := Run(ctx, cmd); {
	case err == nil:
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the go command is not on PATH: install Go 1.26 or later")
	case stderr.String() == "":
		return nil, fmt.Errorf("go %s in %s: %w", args[0], dir, err)
	}
	return nil, fmt.Errorf("go %s failed in %s:\n%s", args[0], dir, relativeToUser(withoutDownloads(stderr.String()), dir))
}

func withoutDownloads(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "go: downloading ") {
			kept.WriteString(line)
		}
	}
	return strings.TrimSpace(kept.String())
}
