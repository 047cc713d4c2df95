package apphost

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// node is an operator or a resource, as far as wiring goes.
type node struct {
	name  string
	site  declare.Site
	waits []model.Wait
	texts []string
}

func (n node) check(app *model.App, r wire.Ref) error {
	if r.Field == wire.Image && app.Resource(n.name) != nil {
		return fmt.Errorf("%s: only an operator can be given an image's name", r)
	}
	return wire.Check(app, r)
}

func (a *App) nodes() []node {
	var all []node
	values := func(env []corev1.EnvVar) (texts []string) {
		for _, v := range env {
			texts = append(texts, v.Value)
		}
		return texts
	}
	for _, o := range a.operators {
		n := node{name: o.spec.Name, site: o.site, waits: o.spec.Waits, texts: slices.Concat(o.spec.Args, values(o.spec.Env))}
		if run := o.spec.Run; run != nil {
			n.texts = slices.Concat(n.texts, run.Args, values(run.Env))
			n.waits = slices.Concat(n.waits, a.declared().Prerequisites(run.Environment, nil))
		}
		all = append(all, n)
	}
	for _, d := range a.resources {
		r := &d.spec
		all = append(all, node{
			name: r.Name, site: d.site, waits: slices.Concat(r.Waits, a.declared().Prerequisites(r.Environment, r)),
			texts: slices.Concat(r.Args, values(r.Env), r.Chart.StringValues, []string{r.URL, r.ConnectionString}),
		})
	}
	return all
}

// declared is the model before any path has been resolved.
func (a *App) declared() *model.App {
	app := &model.App{}
	for _, env := range a.environments {
		app.Environments = append(app.Environments, &model.Environment{Name: env.Name(), Helm: model.Helm(env.Helm())})
	}
	for _, d := range a.resources {
		app.Resources = append(app.Resources, &d.spec)
	}
	for _, p := range a.parameters {
		app.Parameters = append(app.Parameters, &p.spec)
	}
	for _, image := range a.images {
		app.Images = append(app.Images, &image.spec)
	}
	return app
}

func (a *App) checkWiring() []error {
	var errs []error
	app, nodes := a.declared(), a.nodes()
	for _, n := range nodes {
		for _, text := range n.texts {
			if _, err := wire.Expand(text, func(r wire.Ref) (string, error) { return "", n.check(app, r) }); err != nil {
				errs = append(errs, n.site.Errorf("%q: %w", n.name, err))
			}
		}
		for _, wait := range n.waits {
			if task := app.Resource(wait.Name); wait.Completion && task.Kind == model.External {
				errs = append(errs, n.site.Errorf("%q waits for %q to complete, which an external service never does: use WaitFor", n.name, wait.Name))
			}
		}
	}
	for _, d := range a.resources {
		if d.spec.HealthPath != "" && len(d.spec.Endpoints) == 0 {
			errs = append(errs, d.site.Errorf("resource %q has a health check and no endpoint: add one with WithHTTPEndpoint", d.spec.Name))
		}
		if _, err := wire.Expand(d.spec.URL, func(r wire.Ref) (string, error) {
			if r.Field != wire.Value {
				return "", fmt.Errorf("its URL may refer to parameters only, not %s", r)
			}
			return "", nil
		}); err != nil {
			errs = append(errs, d.site.Errorf("resource %q: %w", d.spec.Name, err))
		}
	}
	return append(errs, findCycle(nodes))
}

func findCycle(nodes []node) error {
	byName, cleared := map[string]node{}, map[string]bool{}
	for _, n := range nodes {
		byName[n.name] = n
	}
	var visit func(path []string, name string) error
	visit = func(path []string, name string) error {
		if i := slices.Index(path, name); i >= 0 {
			return byName[name].site.Errorf("these wait for each other, so none can start: %s", strings.Join(append(path[i:], name), " -> "))
		}
		for _, wait := range byName[name].waits {
			if !cleared[wait.Name] {
				if err := visit(append(path, name), wait.Name); err != nil {
					return err
				}
			}
		}
		cleared[name] = true
		return nil
	}
	for _, n := range nodes {
		if err := visit(nil, n.name); err != nil {
			return err
		}
	}
	return nil
}
