package apphost

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/container"
	"github.com/operatorhost/operatorhost/internal/declare"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Resource is a program that runs beside the operators, or a service that they call.
type Resource struct{ *declaration }

// declaration is what resources and prerequisites share.
type declaration struct {
	app      *App
	spec     model.Resource
	site     declare.Site
	mistakes []error
}

func (a *App) declare(spec model.Resource) *declaration {
	d := &declaration{app: a, spec: spec, site: declare.Caller()}
	a.resources = append(a.resources, d)
	return d
}

func (d *declaration) note(errs ...error) {
	for _, err := range errs {
		if err != nil {
			d.mistakes = append(d.mistakes, declare.Caller().Errorf("resource %q: %w", d.spec.Name, err))
		}
	}
}

// AddGoApp declares the main package in dir, relative to the AppHost's folder. A
// run builds it and reloads it on save. In a chart it is a Deployment and a Service.
func (a *App) AddGoApp(name, dir string) *Resource {
	return &Resource{a.declare(model.Resource{Name: name, Kind: model.GoApp, Dir: dir})}
}

// AddExecutable declares a command that a run starts in the AppHost's folder. It is in no chart.
func (a *App) AddExecutable(name, command string, args ...string) *Resource {
	return &Resource{a.declare(model.Resource{Name: name, Kind: model.Executable, Command: command, Args: args, RunOnly: true})}
}

// AddContainerResource is for the containers package, whose AddContainer an AppHost calls.
func (a *App) AddContainerResource(name, image string, runner container.Runner) *Resource {
	r := &Resource{a.declare(model.Resource{Name: name, Kind: model.Container, Image: image})}
	a.containers = runner
	r.note(checkImage(image))
	return r
}

// AddExternalService declares a service that is already running at a URL, which may be a
// parameter's value. Its one endpoint is named "https" if the URL starts so, else "http".
func (a *App) AddExternalService(name, address string) *Resource {
	endpoint := model.Endpoint{Name: "http", Scheme: "http"}
	if strings.HasPrefix(address, "https:") {
		endpoint = model.Endpoint{Name: "https", Scheme: "https"}
	}
	r := &Resource{a.declare(model.Resource{Name: name, Kind: model.External, URL: address, Endpoints: []model.Endpoint{endpoint}})}
	if parsed, err := url.Parse(address); !strings.Contains(address, "${") && (err != nil || parsed.Scheme == "" || parsed.Host == "") {
		r.note(errors.New("its address is not a URL such as https://api.example.com"))
	}
	return r
}

// runs notes a mistake if the resource is an external service, which is not ours to configure.
func (r *Resource) runs(method string) {
	if r.spec.Kind == model.External {
		r.note(fmt.Errorf("%s does not apply to an external service", method))
	}
}

// WithArgs adds arguments.
func (r *Resource) WithArgs(args ...string) *Resource {
	r.runs("WithArgs")
	r.spec.Args = append(r.spec.Args, args...)
	return r
}

// WithEnv sets a variable.
func (r *Resource) WithEnv(name, value string) *Resource {
	r.runs("WithEnv")
	r.note(model.CheckEnvName(name))
	r.spec.Env = model.MergeEnv(r.spec.Env, []corev1.EnvVar{{Name: name, Value: value}})
	return r
}

// EndpointSpec declares a port.
type EndpointSpec struct {
	// Name defaults to the scheme, and Scheme to "http".
	Name, Scheme string
	// Port is the one in a container or a pod. A container needs it; for a Go app
	// it defaults to 8080 and upwards. A local process gets a free port instead.
	Port int32
	// Env names a variable that tells the program its port. Or pass Endpoint.Port in an argument.
	Env string
}

// WithHTTPEndpoint declares the endpoint "http", whose port the program finds in the variable PORT.
func (r *Resource) WithHTTPEndpoint() *Resource { return r.WithEndpoint(EndpointSpec{Env: "PORT"}) }

// WithEndpoint declares a named port.
func (r *Resource) WithEndpoint(spec EndpointSpec) *Resource {
	r.runs("WithEndpoint")
	e := model.Endpoint{Scheme: cmp.Or(spec.Scheme, "http"), Port: cmp.Or(spec.Port, int32(8080+len(r.spec.Endpoints))), Variable: spec.Env}
	e.Name = cmp.Or(spec.Name, e.Scheme)
	switch problems := append(validation.IsValidPortName(e.Name), validation.IsValidPortNum(int(e.Port))...); {
	case len(problems) > 0:
		r.note(fmt.Errorf("the endpoint %q: %s", e.Name, strings.Join(problems, "; ")))
	case slices.ContainsFunc(r.spec.Endpoints, func(other model.Endpoint) bool { return other.Name == e.Name || other.Port == e.Port }):
		r.note(fmt.Errorf("the endpoint %q has the name or the port of an earlier one", e.Name))
	case spec.Port == 0 && spec.Env == "" && r.spec.Kind == model.Container:
		r.note(fmt.Errorf("the endpoint %q needs the Port that the container listens on", e.Name))
	case spec.Env != "":
		r.note(model.CheckEnvName(spec.Env))
	}
	r.spec.Endpoints = append(r.spec.Endpoints, e)
	return r
}

// WithHTTPHealthCheck makes the resource ready only while path, on its first
// endpoint, answers without an error. Otherwise an open port is enough.
func (r *Resource) WithHTTPHealthCheck(path string) *Resource {
	r.spec.HealthPath = "/" + strings.TrimPrefix(path, "/")
	return r
}

// WithConnectionString sets what those that refer to the resource get as ConnectionStrings__<name>.
func (r *Resource) WithConnectionString(text string) *Resource {
	r.spec.ConnectionString = text
	return r
}

// WithExplicitStart leaves it to "apphost restart" or the dashboard to start the resource.
func (r *Resource) WithExplicitStart() *Resource {
	r.runs("WithExplicitStart")
	r.spec.ExplicitStart = true
	return r
}

// WithImage sets the image that a chart names for a Go app. A deploy still builds its own.
func (r *Resource) WithImage(image string) *Resource {
	if r.spec.Kind != model.GoApp {
		r.note(errors.New("WithImage applies only to a Go app"))
		return r
	}
	r.note(checkImage(image))
	r.spec.Image = image
	return r
}

// RunOnly keeps the resource, and the variables that refer to it, out of every chart.
func (r *Resource) RunOnly() *Resource {
	r.spec.RunOnly = true
	return r
}

// PublishTo puts the resource in the charts of these environments only. By default it is in all.
func (r *Resource) PublishTo(envs ...*environments.Environment) *Resource {
	for _, env := range envs {
		name, err := r.app.environmentName(env)
		r.note(err)
		r.spec.PublishTo = append(r.spec.PublishTo, name)
	}
	return r
}

// Endpoint stands for a port of a resource. Its methods return placeholders, which
// may be put into any variable, argument, Secret, added object or seed.
type Endpoint struct{ resource, name string }

// Endpoint returns the endpoint of a name, which may be declared later.
func (r *Resource) Endpoint(name string) Endpoint { return Endpoint{resource: r.spec.Name, name: name} }

// URL stands for scheme://host:port.
func (e Endpoint) URL() string { return e.field(wire.URL) }

// Host stands for the host name or address.
func (e Endpoint) Host() string { return e.field(wire.Host) }

// Port stands for the port number.
func (e Endpoint) Port() string { return e.field(wire.Port) }

func (e Endpoint) field(f wire.Field) string {
	return wire.Ref{Name: e.resource, Endpoint: e.name, Field: f}.String()
}
