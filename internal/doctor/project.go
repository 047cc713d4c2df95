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
	spec, mainErr := project.BuildSpec(&o)
	if mainErr != nil {
		add(failed("main package", mainErr.Error(), "name it with WithMain, or with --main where there is no AppHost"))
	} else {
		add(ok("main package", spec.Dir))
	}
	if p, err := project.LoadOperator(ctx, &o); err != nil {
		add(failed("manifests", err.Error(),
			"correct them, or name others with WithManifests, or with --manifests where there is no AppHost"))
	} else {
		add(ok("manifests", fmt.Sprintf("%s %s/%s, %d CRD(s), %d object(s) in all",
			p.WorkloadKind, p.Namespace, p.Deployment.Name, len(manifest.Select(p.Objects, manifest.CRD)), len(p.Objects)+1)))
		for _, warning := range p.Warnings {
			add(note("manifests", warning, "correct this if it is not intended; a run goes ahead with it"))
		}
		add(podOnly(p)...)
		spec.Overlay = p.Overlay
	}
	if mainErr != nil {
		return findings
	}
	spec.Output = os.DevNull
	if err := gobuild.Build(ctx, spec); err != nil {
		add(failed("build", err.Error(), "correct the code, or give the build tags that it needs with WithBuildTags or --tags"))
	} else {
		add(ok("build", "it compiles"))
	}
	// The build has already said whatever is wrong with the module.
	inputs, _ := gobuild.Inputs(ctx, spec)
	add(inClusterCode(inputs)...)
	return findings
}
