package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/image"
	"github.com/operatorhost/operatorhost/internal/image/layout"
	"github.com/operatorhost/operatorhost/internal/imagename"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/release/artifact"
)

var defaultArchs = []string{"amd64", "arm64"}

// imagePlan is how an operator, a Go app or an operand gets its image.
type imagePlan struct {
	name string
	// prebuilt is an image that is released as it is, and local one from this machine's engine. With neither, spec is built.
	prebuilt, local string
	spec            image.Spec
	operand         bool
	metadata        model.Metadata
}

// planImages has each image once, however many bundles name it.
func planImages(app *model.App, bundles []*bundle.Bundle) (plans []imagePlan, warnings []string, err error) {
	planned := map[string]bool{}
	for _, b := range bundles {
		// What runs beside the operators runs on the same nodes, and comes from the same project.
		first := b.Operators[0].Declared.Publish[0]
		beside := func(name, dir, scratch string) imagePlan {
			p := imagePlan{name: name, spec: layout.GoProgram(name, dir, scratch), metadata: *first.Metadata}
			p.spec.Archs, p.metadata.Description = archsOf(first.Image), ""
			return p
		}
		var found []imagePlan
		for _, op := range b.Operators {
			p, doubts, err := planOperator(op)
			if err != nil {
				return nil, nil, err
			}
			found, warnings = append(found, p), append(warnings, doubts...)
		}
		for _, program := range b.Programs {
			if r := program.Resource; r.Kind == model.GoApp {
				found = append(found, beside(r.Name, r.Dir, r.CacheDir))
			}
		}
		operands, err := operandsOf(app, b)
		if err != nil {
			return nil, nil, err
		}
		for _, operand := range operands {
			p := beside(operand.Name, operand.Dir, operand.CacheDir)
			p.local, p.operand = operand.Local, true
			if p.local != "" {
				warnings = append(warnings, fmt.Sprintf("image %q is released as this machine's engine has it: "+
					"for one architecture, and with no labels of the release and no SBOM", p.name))
			}
			found = append(found, p)
		}
		for _, p := range found {
			if !planned[p.name] {
				planned[p.name], plans = true, append(plans, p)
			}
		}
	}
	return plans, warnings, nil
}

func planOperator(op *bundle.Operator) (p imagePlan, warnings []string, err error) {
	options := op.Declared.Publish[0]
	p = imagePlan{name: op.Name, prebuilt: options.Image.Prebuilt, metadata: *options.Metadata}
	switch base := options.Image.Base; {
	case p.prebuilt != "" && imagename.Split(p.prebuilt).Digest == "":
		warnings = []string{fmt.Sprintf("its prebuilt image %s has no digest, so the release is not pinned to it: name it as IMAGE@sha256:...", p.prebuilt)}
	case p.prebuilt == "":
		p.spec, warnings, err = layout.Operator(op.Declared, op.Project, options.Image)
		p.spec.Archs = archsOf(options.Image)
		if base != "" && imagename.Split(base).Digest == "" {
			warnings = append(warnings, fmt.Sprintf("its base image %s has no digest, so the same commit may later give another image: "+
				"name it as IMAGE@sha256:...", base))
		}
	}
	for i, warning := range warnings {
		warnings[i] = fmt.Sprintf("operator %q: %s", op.Name, warning)
	}
	return p, warnings, err
}

func archsOf(options model.Image) []string {
	if len(options.Archs) == 0 {
		return defaultArchs
	}
	return options.Archs
}

// choosePlatforms sets those of every image, if any are named.
func choosePlatforms(plans []imagePlan, platforms []string) error {
	if len(platforms) == 0 {
		return nil
	}
	archs, err := model.ArchsOf(platforms)
	if err != nil {
		return fmt.Errorf("--platform %s: %w", strings.Join(platforms, ","), err)
	}
	for i := range plans {
		plans[i].spec.Archs = archs
	}
	return nil
}

// usedParameters notes which parameters a bundle's placeholders ask for.
type usedParameters map[string]bool

func (used usedParameters) Text(p *model.Parameter, _ *bundle.Item, _ bool) (string, error) {
	used[p.Name] = true
	return p.Name, nil
}

func (usedParameters) SecretKey(p *model.Parameter) (name, key string) { return p.Name, p.Name }

// operandsOf returns the operands' images that a bundle names.
func operandsOf(app *model.App, b *bundle.Bundle) ([]*model.OperandImage, error) {
	if len(app.Images) == 0 {
		return nil, nil
	}
	items, _, err := b.Items(b.Namespace)
	if err != nil {
		return nil, err
	}
	used := usedParameters{}
	err = b.Wire(items, b.Namespace, used)
	return slices.DeleteFunc(slices.Clone(app.Images), func(i *model.OperandImage) bool { return !used[i.Parameter().Name] }), err
}

func buildImages(ctx context.Context, reporter *progress.Reporter, p *plan) (images []artifact.Image, err error) {
	for _, planned := range p.images {
		if planned.prebuilt != "" {
			images = append(images, artifact.Image{Name: planned.name, Reference: imagename.Split(planned.prebuilt)})
			continue
		}
		var content *image.Image
		if spec := planned.spec; planned.local != "" {
			step := reporter.Step("Taking %s from this machine's engine", planned.local)
			content, err = image.FromEngine(ctx, planned.local, spec.Build.Scratch, spec.Archs, true)
			err = step.Done(err)
		} else {
			step := reporter.Step("Building the image of %s for linux/%s", planned.name, strings.Join(spec.Archs, ", linux/"))
			spec.Labels = labels(planned, p.version, p.commit)
			spec.Build.Progress = step.Detail
			content, err = image.Build(ctx, spec, image.Access{})
			err = step.Done(err)
		}
		if err != nil {
			return nil, fmt.Errorf("the image of %q: %w", planned.name, err)
		}
		img := p.destination.registry.Image(planned.name, p.version, content)
		img.Operand = planned.operand
		images = append(images, img)
	}
	return images, nil
}

// labels are those that the OCI image specification defines.
func labels(p imagePlan, version artifact.Version, c commit) map[string]string {
	const prefix = "org.opencontainers.image."
	m := p.metadata
	all := map[string]string{
		prefix + "title": p.name, prefix + "version": version.Typed, prefix + "revision": c.revision(), prefix + "created": c.created,
		prefix + "description": m.Description, prefix + "url": m.Home, prefix + "licenses": m.License, prefix + "vendor": m.Provider,
		prefix + "authors": strings.Join(m.Maintainers, ", "), prefix + "base.name": p.spec.Base,
	}
	if len(m.Sources) > 0 {
		all[prefix+"source"] = m.Sources[0]
	}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

// foreignImageWarnings names the images that the release does not build and no cluster could pull.
func foreignImageWarnings(in *artifact.Input) []string {
	return slices.DeleteFunc(in.Chart.Bundle.ImageWarnings(), func(warning string) bool {
		return slices.ContainsFunc(in.Images, func(img artifact.Image) bool {
			return img.Content != nil && strings.Contains(warning, img.Reference.String())
		})
	})
}
