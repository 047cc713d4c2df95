package model

import (
	"slices"
	"strings"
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
func (a *App) Environment(name string) *Environment {
	return named(a.Environments, func(e *Environment) bool { return e.Name == name })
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

// VariableName spells a name as Aspire does in a variable: my-api becomes MY_API.
func VariableName(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }

// Prerequisites returns waits for the charts and manifests of an environment: all of them, or those declared before one.
func (a *App) Prerequisites(env string, before *Resource) []Wait {
	var waits []Wait
	for _, r := range a.Resources {
		if r == before {
			break
		}
		if env != "" && r.Environment == env {
			waits = append(waits, Wait{Name: r.Name})
		}
	}
	return waits
}
