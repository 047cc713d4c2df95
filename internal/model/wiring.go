package model

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/ref"
)

// Resource returns the resource of a name, or nil.
func (a *App) Resource(name string) *Resource {
	return named(a.Resources, func(r *Resource) bool { return r.Name == name })
}

// Parameter returns the parameter of a name, or nil.
func (a *App) Parameter(name string) *Parameter {
	return named(a.Parameters, func(p *Parameter) bool { return p.Name == name })
}

// Environment returns the environment of a name, or nil.
func (a *App) Environment(name string) *environments.Environment {
	return named(a.Environments, func(e *environments.Environment) bool { return e.Name() == name })
}

// Endpoint returns the endpoint of a name, or nil.
func (r *Resource) Endpoint(name string) *Endpoint {
	if i := slices.IndexFunc(r.Endpoints, func(e Endpoint) bool { return e.Name == name }); i >= 0 {
		return &r.Endpoints[i]
	}
	return nil
}

func named[T any](all []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

// CheckRef fails for a placeholder that names nothing.
func (a *App) CheckRef(r ref.Ref) error {
	switch resource := a.Resource(r.Name); {
	case r.Field == ref.Value && a.Parameter(r.Name) == nil:
		return fmt.Errorf("%s: the AppHost has no parameter %q", r, r.Name)
	case (r.Field == ref.Kubeconfig || r.Field == ref.KubeconfigPath) && a.Environment(r.Name) == nil:
		return fmt.Errorf("%s: the AppHost has no environment %q", r, r.Name)
	case r.Endpoint != "" && resource == nil:
		return fmt.Errorf("%s: the AppHost has no resource %q", r, r.Name)
	case r.Endpoint != "" && resource.Endpoint(r.Endpoint) == nil:
		return fmt.Errorf("%s: %q has no endpoint %q: declare it with WithEndpoint", r, r.Name, r.Endpoint)
	}
	return nil
}

// VariableName spells a name as Aspire does in a variable: my-api becomes MY_API.
func VariableName(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }

// ReferenceEnv returns Aspire's variables for referring to the resource. Their values hold placeholders.
func (r *Resource) ReferenceEnv() []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, e := range r.Endpoints {
		url := ref.Ref{Name: r.Name, Endpoint: e.Name, Field: ref.URL}.String()
		env = append(env,
			corev1.EnvVar{Name: fmt.Sprintf("services__%s__%s__0", r.Name, e.Name), Value: url},
			corev1.EnvVar{Name: VariableName(r.Name + "-" + e.Name), Value: url})
	}
	if r.ConnectionString != "" {
		env = append(env, corev1.EnvVar{Name: "ConnectionStrings__" + r.Name, Value: r.ConnectionString})
	}
	return env
}

// Prerequisites returns waits for the charts and manifests of an environment: all of them, or those declared before one.
func (a *App) Prerequisites(env *environments.Environment, before *Resource) []Wait {
	var waits []Wait
	for _, r := range a.Resources {
		if r == before {
			break
		}
		if env != nil && r.Environment == env {
			waits = append(waits, Wait{Name: r.Name})
		}
	}
	return waits
}
