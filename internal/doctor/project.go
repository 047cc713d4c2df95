package doctor

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/operatorhost/operatorhost/internal/gobuild"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
)

// Declaration reports what came of checking the AppHost's declaration.
func Declaration(app *model.App, err error) Finding {
	if err != nil {
		return failed("declaration", err.Error(), "correct the AppHost, or the flags that stand for it")
	}
	return ok("declaration", fmt.Sprintf("%d operator(s), %d environment(s)", len(app.Operators), len(app.Environments)))
}

// Operator reads and compiles one operator, and does not run it.
func Operator(ctx context.Context, o model.Operator) (findings []Finding) {
	add := func(more ...Finding) {
		for _, f := range more {
			f.Operator = o.Name
			findings = append(findings, f)
		}
	}
	if o.Run == nil {
		add(note("run", "it has no environment to run in", "to run it locally, add RunWithKubernetes"))
	}
	if command := o.Source.Generate; len(command) > 0 {
		o.Source.Generate = nil
		add(note("generate", "its generate command was not run, as that writes to the project",
			"if a check below fails, first run: "+strings.Join(command, " ")))
	}
	p, loadErr := project.LoadOperator(ctx, &o)
	main, mainErr := project.FindProgram(&o, p)
	if mainErr != nil {
		add(failed("main package", mainErr.Error(), "name it with WithMain, or with --main where there is no AppHost"))
	} else if main.Doubt != "" {
		add(note("main package", main.Doubt, "see \"apphost explain\""))
	} else {
		add(ok("main package", main.Dir))
	}
	if loadErr != nil {
		add(failed("manifests", loadErr.Error(), "correct them, or name others with WithManifests, or with --manifests where there is no AppHost"))
	} else {
		add(manifests(p)...)
	}
	if mainErr != nil {
		return findings
	}
	spec := project.BuildSpec(&o, main)
	spec.Output = os.DevNull
	if loadErr == nil {
		spec.Overlay = p.Overlay
	}
	add(compile(ctx, spec))
	// The build has already said whatever is wrong with the module.
	inputs, _ := gobuild.Inputs(ctx, spec)
	if found := inClusterCode(inputs); len(found) > 0 && !hasPodFiles(o.Run) {
		add(found...)
	}
	return findings
}

func manifests(p *project.Project) []Finding {
	findings := []Finding{ok("manifests", fmt.Sprintf("%s %s/%s, %d CRD(s), %d object(s) in all",
		p.WorkloadKind, p.Namespace, p.Deployment.Name, len(manifest.Select(p.Objects, manifest.CRD)), len(p.Objects)+1))}
	for _, warning := range p.Warnings {
		findings = append(findings, note("manifests", warning, "correct this if it is not intended; a run goes ahead with it"))
	}
	return append(findings, podOnly(p)...)
}

// compile also tries the committed files alone, where a run would lay generated code over them.
func compile(ctx context.Context, spec gobuild.Spec) Finding {
	if err := gobuild.Build(ctx, spec); err != nil {
		return failed("build", err.Error(), "correct the code, or give the build tags that it needs with WithBuildTags or --tags")
	}
	if spec.Overlay == "" {
		return ok("build", "it compiles")
	}
	spec.Overlay = ""
	if err := gobuild.Build(ctx, spec); err != nil {
		return note("build", "it builds only with the code that apphost generates in memory, and the go command alone fails: "+err.Error(),
			"generate that code, and commit it")
	}
	return ok("build", "it compiles, also with its stale generated code")
}
