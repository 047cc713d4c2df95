// Package layout says what goes where in the image of an operator or of a Go program.
package layout

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/project/program"
)

// GoProgram is the image of a main package that has no manifests.
func GoProgram(name, dir, scratch string) image.Spec {
	return image.Spec{Build: gobuild.Spec{Dir: dir, Scratch: scratch}, Path: path.Join("/usr/local/bin", name), WorkDir: "/"}
}

// Operator lays the image out as the project's Dockerfile does, with the AppHost's options on top. The warnings name what it lacks.
func Operator(declared *model.Operator, op *project.Project, options model.Image) (spec image.Spec, warnings []string, err error) {
	main, err := project.FindProgram(declared, op)
	if err != nil {
		return spec, nil, err
	}
	layout, container := main.Layout, *op.Container()
	container.WorkingDir = cmp.Or(container.WorkingDir, options.WorkDir, layout.WorkDir, "/")
	spec = image.Spec{
		Build: project.BuildSpec(declared, main), Base: options.Base, WorkDir: container.WorkingDir,
		Args: layout.EntryArgs(&container), DefaultArgs: layout.DefaultArgs,
	}
	spec.Build.Overlay = op.Overlay
	for _, v := range layout.Env {
		spec.Env = append(spec.Env, v.Name+"="+v.Value)
	}
	if err := placeProgram(&spec, layout, op); err != nil {
		return spec, nil, fmt.Errorf("operator %q: %w", op.Name, err)
	}
	spec.Files.Skip = layout.Ignores
	for _, f := range layout.Files {
		if err := spec.Files.Add(f.From, f.To); err != nil {
			return spec, nil, fmt.Errorf("operator %q: a file that %s copies: %w", op.Name, layout.Dockerfile, err)
		}
	}
	spec.Files.Skip = nil
	missing := slices.Clone(layout.Missing)
	for _, files := range options.Files {
		to := path.Clean(files.To)
		if !path.IsAbs(to) {
			to = path.Join("/", container.WorkingDir, to)
		}
		if err := spec.Files.Add(model.Abs(declared.Source.Dir, files.From), to); err != nil {
			return spec, nil, fmt.Errorf("operator %q: publish.WithImageFiles(%q, %q): %w", op.Name, files.From, files.To, err)
		}
		missing = slices.DeleteFunc(missing, func(f program.File) bool { return f.To == to })
	}
	if main.Doubt != "" {
		warnings = append(warnings, main.Doubt)
	}
	if layout.UnreadStart != "" {
		warnings = append(warnings, fmt.Sprintf("%s starts the program through a script or a shell, and the image that apphost builds starts it directly: "+
			"give what that adds with --arg and --env, or build the image yourself and name it with --image or WithPrebuiltImage", layout.UnreadStart))
	}
	// A base of the user's choice is there to bring those.
	if options.Base == "" {
		warnings = append(warnings, lacking(missing, layout.Installed)...)
	}
	return spec, warnings, nil
}

// placeProgram puts it where the container starts it, and links to that from wherever else the Dockerfile has it.
func placeProgram(spec *image.Spec, layout program.Layout, op *project.Project) (err error) {
	container := *op.Container()
	container.WorkingDir = spec.WorkDir
	if layout.StartedByArgs {
		container.Command, spec.NoEntrypoint = container.Args, true
	}
	if spec.Path, err = image.ProgramPath(&container, op.Name); err != nil {
		return err
	}
	others := slices.Clone(layout.Copies)
	// A program may look for its files beside itself.
	if len(layout.Needed()) > 0 && program.ForArch(layout.Path, "") == layout.Path {
		spec.Path, others = layout.Path, append(others, spec.Path)
	}
	started := spec.Path
	spec.Links = func(arch string) (links []string) {
		for _, name := range others {
			if name = program.ForArch(name, arch); name != started {
				links = append(links, name)
			}
		}
		return links
	}
	return nil
}

func lacking(missing []program.File, installed []string) []string {
	var all []string
	for _, f := range missing {
		all = append(all, fmt.Sprintf("%s (%s)", f.To, f.From))
	}
	all = append(all, installed...)
	if len(all) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the image that apphost builds lacks what only its Dockerfile gives: %s. If the operator needs that, "+
		"use publish.WithImageFiles or WithBaseImage, or build the image yourself and name it with --image or WithPrebuiltImage", strings.Join(all, "; "))}
}
