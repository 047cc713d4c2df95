package launch

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// resolver gives placeholders their values for one reader.
type resolver struct {
	*Values
	// via is nil for a reader on this machine.
	via Reach
	// escape doubles each $ in a value, for text that is still to be searched for $(VAR).
	escape bool
}

func (r resolver) bind(ctx context.Context) wire.Resolver {
	return func(ref wire.Ref) (string, error) { return r.resolve(ctx, ref) }
}

func (r resolver) resolve(ctx context.Context, ref wire.Ref) (string, error) {
	if err := wire.Check(r.app, ref); err != nil {
		return "", err
	}
	switch ref.Field {
	case wire.Value:
		return r.literal(r.sources.Parameter(ctx, r.app.Parameter(ref.Name), true))
	case wire.Image:
		return r.imageName(ctx, ref)
	case wire.Kubeconfig, wire.KubeconfigPath:
		return r.literal(r.sources.Kubeconfig(ctx, ref))
	}
	resource := r.app.Resource(ref.Name)
	address, err := r.address(ctx, resource, ref.Endpoint)
	switch {
	case err != nil:
		return "", err
	case ref.Field == wire.Host:
		return address.Hostname(), nil
	case ref.Field == wire.Port:
		return PortOf(address), nil
	case resource.Kind == model.External:
		// A chart has the URL as it was written, and parsing may have spelt it differently.
		return wire.Expand(resource.URL, r.bind(ctx))
	}
	return address.String(), nil
}

func (r resolver) literal(value string, err error) (string, error) {
	if r.escape {
		value = strings.ReplaceAll(value, "$", "$$")
	}
	return value, err
}

func (r resolver) address(ctx context.Context, resource *model.Resource, name string) (_ *url.URL, err error) {
	if resource.Kind == model.External {
		return r.externalAddress(ctx, resource)
	}
	host, port := loopback, r.Port(resource.Name, name)
	if r.via != nil {
		host, port, err = r.via(port)
	}
	return &url.URL{Scheme: resource.Endpoint(name).Scheme, Host: net.JoinHostPort(host, strconv.Itoa(port))}, err
}

func (v *Values) externalAddress(ctx context.Context, resource *model.Resource) (*url.URL, error) {
	text, err := wire.Expand(resource.URL, v.Resolver(ctx))
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return nil, fmt.Errorf("the address of %q is not a URL such as https://api.example.com", resource.Name)
	}
	return address, nil
}

// PortOf returns an address's port, or that of its scheme.
func PortOf(address *url.URL) string {
	if address.Port() != "" {
		return address.Port()
	}
	if address.Scheme == "https" || address.Scheme == "wss" {
		return "443"
	}
	return "80"
}
