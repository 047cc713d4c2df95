package apphost

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/declare"
)

// environmentName fails for an environment that is not this AppHost's.
func (a *App) environmentName(env *environments.Environment) (string, error) {
	if env == nil {
		return "", errors.New("its environment is nil: pass one that was added to the AppHost")
	}
	if !slices.ContainsFunc(a.environments, func(d declaredEnvironment) bool { return d.Environment == env }) {
		return "", fmt.Errorf("the environment %q was not added to this AppHost", env.Name())
	}
	return env.Name(), nil
}

// check returns every mistake in the declaration.
func (a *App) check() error {
	var errs []error
	envNames, operatorNames := names{}, names{}
	for _, env := range a.environments {
		errs = append(errs, envNames.add("environment", env.Name(), env.site), env.Validate())
		if env.Provider() == nil {
			errs = append(errs, env.site.Errorf("environment %q has no provider", env.Name()))
		} else if v, ok := env.Provider().(environments.Validator); ok {
			if err := v.Validate(); err != nil {
				errs = append(errs, env.site.Errorf("environment %q: %w", env.Name(), err))
			}
		}
	}
	for _, o := range a.operators {
		errs = append(append(errs, operatorNames.add("operator", o.spec.Name, o.site)), o.mistakes...)
		for _, target := range o.spec.Publish {
			if _, taken := envNames[o.spec.Name]; taken && target.Environment == "" && !target.OLM {
				errs = append(errs, o.targets[target].Errorf("operator %q and the environment of that name would be published to one folder: rename either", o.spec.Name))
			}
		}
	}
	for _, d := range a.resources {
		errs = append(append(errs, operatorNames.add("AppHost resource", d.spec.Name, d.site)), d.mistakes...)
	}
	parameterNames := names{}
	for _, p := range a.parameters {
		errs = append(errs, parameterNames.add("AppHost parameter", p.spec.Name, p.site))
	}
	errs = append(errs, a.checkImages(operatorNames, parameterNames)...)
	errs = append(errs, a.checkWiring()...)
	for _, env := range a.environments {
		errs = append(errs, a.checkNamespaces(env.Environment)...)
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("the AppHost has mistakes:\n  %s", strings.ReplaceAll(err.Error(), "\n", "\n  "))
	}
	return nil
}

// maxName is Helm's limit for a release, which takes an operator's name by default.
const maxName = 53

type names map[string]declare.Site

func (seen names) add(what, name string, site declare.Site) error {
	if first, taken := seen[name]; taken {
		return site.Errorf("the %s %q is already declared at %s: give each its own name", what, name, first)
	}
	seen[name] = site
	if len(validation.IsDNS1123Label(name)) > 0 || len(name) > maxName {
		return site.Errorf("%q cannot name an %s: use up to %d lower-case letters, digits and hyphens, with no hyphen at either end", name, what, maxName)
	}
	return nil
}

// checkNamespaces holds an environment's operators to one namespace, as a release has only one.
func (a *App) checkNamespaces(env *environments.Environment) []error {
	var errs []error
	namespace, setBy := env.Helm().Namespace, "Helm.Namespace"
	for _, o := range a.operators {
		for _, target := range o.spec.Publish {
			switch {
			case target.Environment != env.Name() || target.Namespace == "":
			case namespace == "":
				namespace, setBy = target.Namespace, fmt.Sprintf("operator %q", o.spec.Name)
			case target.Namespace != namespace:
				errs = append(errs, o.targets[target].Errorf("operator %q: the namespace %q conflicts with %q from %s: the release in environment %q has one namespace",
					o.spec.Name, target.Namespace, namespace, setBy, env.Name()))
			}
		}
	}
	return errs
}
