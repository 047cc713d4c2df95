package project

import (
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project/program"
)

// FindProgram returns the operator's main package and image layout. With a nil project it does without the workload's evidence.
func FindProgram(o *model.Operator, p *Project) (*program.Program, error) {
	var container *corev1.Container
	if p != nil {
		container = p.Container()
	}
	err := checkFolder(o.Source.Dir)
	var found *program.Program
	if err == nil {
		found, err = program.Find(o.Source, container)
	}
	if err != nil {
		return nil, fmt.Errorf("operator %q: %w", o.Name, err)
	}
	return found, nil
}

// BuildSpec says how to compile the operator. The caller adds the output, and the project's overlay.
func BuildSpec(o *model.Operator, main *program.Program) gobuild.Spec {
	return gobuild.Spec{Dir: main.Dir, Tags: o.Source.Tags, LDFlags: o.LDFlags, Scratch: o.Source.CacheDir}
}

// ProgramInferences says how a program was found.
func ProgramInferences(main *program.Program) []Inference {
	layout := "no Dockerfile is known to hold that program"
	if main.Layout.Dockerfile != "" {
		layout = "the last stage of " + main.Layout.Dockerfile + " has it so"
	}
	if main.Layout.Stage != "" {
		layout = "the stage " + main.Layout.Stage + " of " + main.Layout.Dockerfile + " has it so"
	}
	return []Inference{
		{Subject: MainPackage, Value: main.Package, Evidence: main.Evidence, Override: "--main or WithMain"},
		{
			Subject: ImageLayout, Value: main.Layout.Describe(), Evidence: layout,
			Override: "runmode.WithFile and WithWorkingDir; publish.WithImageFiles and WithImageWorkDir, or deploy --image",
		},
	}
}

// mainSource returns the text of the main package, or "" if there is none.
func mainSource(spec model.Source) string {
	main, err := program.Find(spec, nil)
	if err != nil {
		return ""
	}
	var source strings.Builder
	for _, path := range gobuild.SourceFiles(main.Dir) {
		data, _ := os.ReadFile(path)
		source.Write(data)
	}
	return source.String()
}
