package apphost

import (
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Parameter is a value that is given when the AppHost is used: by --param NAME=VALUE, else
// the variable APPHOST_PARAM_<NAME>, else that variable in a .env file in the AppHost's
// folder, else its default, else a prompt. In a chart it is a value.
type Parameter struct {
	spec model.Parameter
	site declare.Site
}

// AddParameter declares a parameter.
func (a *App) AddParameter(name string) *Parameter {
	p := &Parameter{spec: model.Parameter{Name: name}, site: declare.Caller()}
	a.parameters = append(a.parameters, p)
	return p
}

// Secret keeps the value out of logs, the dashboard, the output folder and the state folder.
func (p *Parameter) Secret() *Parameter {
	p.spec.Secret = true
	return p
}

// WithDefault sets the value for when none is given. A secret's default serves runs only, and is never published or deployed.
func (p *Parameter) WithDefault(value string) *Parameter {
	p.spec.Default = &value
	return p
}

// Value returns a placeholder, which may be put into any variable, argument, Secret, added object or seed.
func (p *Parameter) Value() string { return wire.Ref{Name: p.spec.Name}.String() }
