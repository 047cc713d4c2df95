package launch

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Wired is the part of an Input that comes from the AppHost, with placeholders replaced. See the fields of the same names there.
type Wired struct {
	Args       []string
	Env        []corev1.EnvVar
	Texts      map[string]string
	References []string
}

// WireOperator readies a freshly loaded project for Derive. In place, it adds the operator's references to the
// container, and replaces the placeholders there and in the ConfigMaps and Secrets. It returns the run's own settings.
func (v *Values) WireOperator(ctx context.Context, o *model.Operator, p *project.Project) (Wired, error) {
	resolve := v.Resolver(ctx)
	own := corev1.Container{Args: slices.Clone(o.Run.Args), Env: slices.Clone(o.Run.Env)}
	if err := expandLiterally(&own, resolve); err != nil {
		return Wired{}, err
	}
	c := p.Container()
	references := wire.Refer(v.app, c, o.References)
	// What the run replaces need not be resolved, and may name a parameter that only a deploy has.
	for i, variable := range c.Env {
		if model.HasEnv(own.Env, variable.Name) {
			c.Env[i].Value = ""
		}
	}
	if err := wire.ExpandContainer(c, resolver{Values: v, escape: true}.bind(ctx)); err != nil {
		return Wired{}, err
	}
	for _, object := range manifest.Select(p.Objects, manifest.ConfigMap, manifest.Secret) {
		if err := wire.ExpandObject(object, resolve); err != nil {
			return Wired{}, fmt.Errorf("%s: %w", object.Source, err)
		}
	}
	texts, err := expandTexts(o.Run.Files, resolve)
	return Wired{Args: own.Args, Env: own.Env, Texts: texts, References: references}, err
}

// expandLiterally is for settings that no pod has, in which $ is not special.
func expandLiterally(c *corev1.Container, resolve wire.Resolver) error {
	return wire.EachText(c, func(text string) (string, error) { return wire.Expand(text, resolve) })
}

func expandTexts(files map[string]model.File, resolve wire.Resolver) (_ map[string]string, err error) {
	texts := map[string]string{}
	for path, file := range files {
		if file.Path != "" {
			continue
		}
		if texts[path], err = wire.Expand(file.Text, resolve); err != nil {
			return nil, err
		}
	}
	return texts, nil
}
