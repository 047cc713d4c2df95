package runmode

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/state"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// reach says at which address a port on this machine's loopback is found.
type reach = func(port int) (host string, reachedPort int, err error)

func directly(port int) (string, int, error) { return "127.0.0.1", port, nil }

// resolver gives placeholders the values that they have in this run.
func (r *run) resolver(ctx context.Context, via reach) wire.Resolver {
	return func(to wire.Ref) (string, error) {
		if err := wire.Check(r.app.App, to); err != nil {
			return "", err
		}
		switch to.Field {
		case wire.Value:
			return r.app.Value(ctx, r.app.Parameter(to.Name), true)
		case wire.Kubeconfig, wire.KubeconfigPath:
			return r.kubeconfigOf(ctx, to)
		}
		address, err := r.address(ctx, to, via)
		switch {
		case err != nil:
			return "", err
		case to.Field == wire.Host:
			return address.Hostname(), nil
		case to.Field == wire.Port:
			return portOf(address), nil
		}
		return address.String(), nil
	}
}

func portOf(address *url.URL) string {
	if address.Port() != "" {
		return address.Port()
	}
	if address.Scheme == "https" || address.Scheme == "wss" {
		return "443"
	}
	return "80"
}

func (r *run) address(ctx context.Context, to wire.Ref, via reach) (*url.URL, error) {
	resource := r.app.Resource(to.Name)
	if resource.Kind != model.External {
		host, port, err := via(r.ports[[2]string{to.Name, to.Endpoint}])
		return &url.URL{Scheme: resource.Endpoint(to.Endpoint).Scheme, Host: net.JoinHostPort(host, strconv.Itoa(port))}, err
	}
	text, err := wire.Expand(resource.URL, r.resolver(ctx, via))
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return nil, fmt.Errorf("the address of %q is not a URL such as https://api.example.com", to.Name)
	}
	return address, nil
}

// kubeconfigOf connects to an environment that nothing runs against, if need be.
func (r *run) kubeconfigOf(ctx context.Context, to wire.Ref) (string, error) {
	c := r.cluster(to.Name)
	config := clientcmdapi.NewConfig()
	if err := c.connectOnce(ctx, r.app); err != nil {
		return "", err
	}
	if err := c.addContext(config, ""); err != nil {
		return "", err
	}
	// The text may end up in a Secret, where a path would lead nowhere.
	config = config.DeepCopy()
	if err := clientcmdapi.FlattenConfig(config); err != nil {
		return "", err
	}
	data, err := clientcmd.Write(*config)
	if err != nil || to.Field == wire.Kubeconfig {
		return string(data), err
	}
	path := filepath.Join(r.dir.Path, "environments", to.Name)
	return path, state.WriteFile(path, data)
}

// referenceEnv returns the variables for a member's references. Its own come after, and win.
func (r *run) referenceEnv(wiring model.Wiring) []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, name := range wiring.References {
		env = model.MergeEnv(env, wire.ReferenceEnv(r.app.App, []string{name}))
	}
	return env
}

// expandAll returns copies with the placeholders replaced.
func expandAll(args []string, env []corev1.EnvVar, resolve wire.Resolver) (_ []string, _ []corev1.EnvVar, err error) {
	args, env = slices.Clone(args), slices.Clone(env)
	for i := 0; i < len(args) && err == nil; i++ {
		args[i], err = wire.Expand(args[i], resolve)
	}
	for i := 0; i < len(env) && err == nil; i++ {
		env[i].Value, err = wire.Expand(env[i].Value, resolve)
	}
	return args, env, err
}

// inherited is an environment for a child. It gets the parameters that it is given, not all that the user has set.
func (r *run) inherited(env []string, name string) []string {
	env = slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, "APPHOST_PARAM_") })
	if r.dashboard != nil && os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") == "" {
		env = append(env, r.dashboard.TelemetryEnv(name)...)
	}
	return env
}
