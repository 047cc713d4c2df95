package bundle

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

const runOnlyAdvice = "set it for runs only, with runmode.WithEnv or runmode.WithArgs"

// Resolver returns what placeholders stand for in a cluster where the bundle is in namespace.
func (b *Bundle) Resolver(namespace string, parameter func(*model.Parameter) (string, error)) wire.Resolver {
	var resolve wire.Resolver
	resolve = func(r wire.Ref) (string, error) {
		if err := wire.Check(b.app, r); err != nil {
			return "", err
		}
		if r.Field == wire.Value {
			return parameter(b.app.Parameter(r.Name))
		}
		if r.Field == wire.Image {
			return parameter(b.app.Image(r.Name).Parameter())
		}
		switch resource := b.app.Resource(r.Name); {
		case r.Endpoint == "":
			return "", fmt.Errorf("%s is an environment's kubeconfig, which only a run has: %s", r, runOnlyAdvice)
		case resource.RunOnly:
			return "", fmt.Errorf("%s refers to %q, which is for runs only: %s", r, r.Name, runOnlyAdvice)
		case !Publishes(resource, b.scope.Environment):
			return "", fmt.Errorf("%s refers to %q, which PublishTo keeps out of this target: add the environment there, or %s", r, r.Name, runOnlyAdvice)
		case resource.Kind == model.External && r.Field == wire.URL:
			return wire.Expand(resource.URL, resolve)
		case resource.Kind == model.External:
			return externalPart(resource, r)
		case !b.scope.Programs:
			return "", fmt.Errorf("it refers to %q, and plain YAML holds one operator and nothing beside it: "+
				"use PublishAsKubernetesOperator, or make %[1]q RunOnly or an external service", r.Name)
		default:
			return serviceAddress(r, resource.Endpoint(r.Endpoint), namespace), nil
		}
	}
	return resolve
}

func serviceAddress(r wire.Ref, e *model.Endpoint, namespace string) string {
	host, port := r.Name+"."+namespace+".svc", strconv.Itoa(int(e.Port))
	return map[wire.Field]string{wire.Host: host, wire.Port: port, wire.URL: e.Scheme + "://" + host + ":" + port}[r.Field]
}

func externalPart(service *model.Resource, r wire.Ref) (string, error) {
	address, err := url.Parse(service.URL)
	if err != nil || address.Host == "" || strings.Contains(address.Host, "$") {
		return "", fmt.Errorf("%s is part of a URL that comes from a parameter, and cannot be taken apart here: use the whole URL, or a parameter of its own", r)
	}
	if r.Field == wire.Host {
		return address.Hostname(), nil
	}
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	if port == "" {
		return "", fmt.Errorf("%s: the URL of %q names no port: add one", r, r.Name)
	}
	return port, nil
}
