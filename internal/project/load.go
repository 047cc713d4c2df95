package project

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/project/internal/markers"
)

// Load reads the project's manifests, or generates them from its markers.
func Load(ctx context.Context, spec model.Source) (*Project, error) {
	if err := checkFolder(spec.Dir); err != nil {
		return nil, err
	}
	if err := runGenerate(ctx, spec); err != nil {
		return nil, err
	}
	found, err := findManifests(ctx, spec)
	if err != nil {
		return nil, err
	}
	r := &reader{spec: spec, generated: found.generated, objects: found.Objects, inputs: found.Inputs, warnings: found.warnings, inferences: found.inferences}
	p, err := r.assemble()
	if err != nil {
		return nil, err
	}
	p.RandomFields, p.renderedIn = found.Random.Fields, found.renderedIn
	return p, nil
}

// reader holds a project's objects while they are assembled.
type reader struct {
	spec       model.Source
	generated  markers.Output
	objects    []*manifest.Object
	inputs     []string
	warnings   []string
	inferences []Inference
}

func (r *reader) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

func checkFolder(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case os.IsNotExist(err):
		return fmt.Errorf("the project folder %s does not exist: give its path relative to the AppHost's folder", dir)
	case err != nil:
		return fmt.Errorf("the project folder cannot be read: %w", err)
	case !info.IsDir():
		return fmt.Errorf("%s is a file: name the project's folder", dir)
	}
	return nil
}

func runGenerate(ctx context.Context, spec model.Source) error {
	if len(spec.Generate) == 0 {
		return nil
	}
	cmd := exec.Command(spec.Generate[0], spec.Generate[1:]...)
	cmd.Dir = spec.Dir
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := process.Run(ctx, cmd); err != nil {
		return fmt.Errorf("the generate command %q failed: %w\n%s", strings.Join(spec.Generate, " "), err, output.String())
	}
	return nil
}
