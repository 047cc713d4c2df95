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
	r := &reader{spec: spec}
	var err error
	if len(spec.Manifests) > 0 {
		err = r.readNamed()
	} else {
		err = r.readOwn(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.assemble()
}

// reader gathers a project's objects.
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

func (r *reader) readNamed() error {
	for _, path := range r.spec.Manifests {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("the manifests cannot be read: %w", err)
		}
		before := len(r.objects)
		if err := r.readPath(path); err != nil {
			return err
		}
		if len(r.objects) == before {
			return fmt.Errorf("%s holds no Kubernetes objects: name a YAML file, a folder of them, a kustomization or a chart", path)
		}
	}
	return nil
}

func (r *reader) readOwn(ctx context.Context) error {
	paths, err := findManifests(r.spec)
	if err != nil {
		return err
	}
	// The user's own command has already brought the committed files up to date.
	if len(r.spec.Generate) == 0 || len(paths) == 0 {
		r.generated, err = markers.Generate(ctx, markers.Input{
			Dir: r.spec.Dir, Name: r.spec.Name, Tags: r.spec.Tags, CacheDir: r.spec.CacheDir, HasManifests: len(paths) > 0,
		})
		if err != nil {
			return err
		}
		r.warnings = append(r.warnings, r.generated.Warnings...)
	}
	for _, path := range paths {
		if err := r.readPath(path); err != nil {
			return err
		}
	}
	if len(paths) > 0 {
		r.warnUnlistedCRDs()
		return nil
	}
	if r.objects, err = manifest.Parse(r.generated.Manifests, "markers"); err != nil {
		return err
	}
	if len(r.objects) > 0 {
		return nil
	}
	if _, err := FindMain(r.spec.Dir, r.spec.Main); err != nil {
		return fmt.Errorf("%s has no manifests and no kubebuilder markers, and %w", r.spec.Dir, err)
	}
	return r.readStrayCRDs()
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
