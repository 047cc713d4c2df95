package environments

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/homedir"
)

// Option configures the provider that NewKubeconfig returns.
type Option func(*kubeconfig)

// WithContext names the context to use. Without it, the current context is
// used, and only if that is a known local cluster.
func WithContext(name string) Option {
	return func(k *kubeconfig) { k.set("WithContext", &k.context, name) }
}

// WithKubeconfig names the file to read, in place of $KUBECONFIG and
// ~/.kube/config. A relative path is relative to the AppHost's folder.
func WithKubeconfig(path string) Option {
	return func(k *kubeconfig) { k.set("WithKubeconfig", &k.path, path) }
}

// NewKubeconfig returns the provider for a cluster that already exists, as a
// context in a kubeconfig. It reads the file when it connects and never writes it.
func NewKubeconfig(opts ...Option) Provider {
	k := &kubeconfig{}
	for _, opt := range opts {
		opt(k)
	}
	return k
}

type kubeconfig struct {
	context, path, registry string
	mistakes                []error
}

func (k *kubeconfig) set(option string, field *string, value string) {
	switch {
	case strings.TrimSpace(value) == "":
		// Falling back to a default would turn an unset variable into another cluster.
		k.mistakes = append(k.mistakes, fmt.Errorf("%s was given an empty string: give it a value, or leave the option out", option))
	case *field != "" && *field != value:
		k.mistakes = append(k.mistakes, fmt.Errorf("%s was given both %q and %q: keep one", option, *field, value))
	default:
		*field = value
	}
}

// Validate reports options that are empty or that conflict.
func (k *kubeconfig) Validate() error { return errors.Join(k.mistakes...) }

func (k *kubeconfig) Connect(ctx context.Context, req Request) (*Cluster, error) {
	resolved := *k
	if k.path != "" && !filepath.IsAbs(k.path) {
		resolved.path = filepath.Join(req.Dir, k.path)
	}
	cluster, err := resolved.read()
	if err == nil {
		err = cluster.Probe(ctx)
	}
	if err != nil {
		return nil, err
	}
	return cluster, nil
}

// read picks the context and applies the guard, without contacting anything.
func (k *kubeconfig) read() (*Cluster, error) {
	if err := k.Validate(); err != nil {
		return nil, err
	}
	config, source, err := k.load()
	if err != nil {
		return nil, err
	}
	const nameOne = "name one with environments.WithContext, or with --context in a project that has no AppHost"
	if k.context != "" {
		config.CurrentContext = k.context
	}
	name, choices := config.CurrentContext, strings.Join(slices.Sorted(maps.Keys(config.Contexts)), ", ")
	switch {
	case len(config.Contexts) == 0:
		return nil, fmt.Errorf("there are no contexts in %s: set KUBECONFIG, or name a file with environments.WithKubeconfig", source)
	case name == "":
		return nil, fmt.Errorf("%s has no current context: %s (it has %s)", source, nameOne, choices)
	case config.Contexts[name] == nil:
		return nil, fmt.Errorf("%s has no context %q: choose among %s", source, name, choices)
	}
	if err := clientcmdapi.MinifyConfig(config); err != nil {
		return nil, fmt.Errorf("context %q in %s is incomplete: %w", name, source, err)
	}
	server := config.Clusters[config.Contexts[name].Cluster]
	if server == nil || server.Server == "" {
		return nil, fmt.Errorf("context %q in %s names no server: give it a cluster that has one", name, source)
	}
	cluster := &Cluster{
		Description: fmt.Sprintf("context %q (%s)", name, server.Server),
		Kubeconfig:  config,
		Local:       knownLocal(name, server),
	}
	if k.registry != "" {
		cluster.Registry = &Registry{Prefix: k.registry}
	}
	if k.context == "" && !cluster.Local {
		return nil, fmt.Errorf("no context is named, and the current one, %s, is not a known local cluster: %s", cluster.Description, nameOne)
	}
	if err := detachAuthProvider(config.AuthInfos[config.Contexts[name].AuthInfo]); err != nil {
		return nil, fmt.Errorf("context %q in %s: %w", name, source, err)
	}
	return cluster, nil
}

// load merges the files as kubectl does. The default rules are of no use, as
// they copy a kubeconfig that they find in an old place.
func (k *kubeconfig) load() (config *clientcmdapi.Config, source string, err error) {
	var rules clientcmd.ClientConfigLoadingRules
	switch list := os.Getenv(clientcmd.RecommendedConfigPathEnvVar); {
	case k.path != "":
		rules.ExplicitPath, source = k.path, k.path
	case list != "":
		rules.Precedence, source = filepath.SplitList(list), list
	default:
		source = filepath.Join(homedir.HomeDir(), clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName)
		rules.Precedence = []string{source}
	}
	if config, err = rules.Load(); err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig %s: %w", source, err)
	}
	return config, source, nil
}

// detachAuthProvider keeps only the current token of an auth provider. To
// refresh it would spend the user's refresh token, and we may not save the new one.
func detachAuthProvider(user *clientcmdapi.AuthInfo) error {
	if user == nil || user.AuthProvider == nil {
		return nil
	}
	token := user.AuthProvider.Config["id-token"]
	if token == "" {
		return fmt.Errorf("its auth-provider %q holds no id-token, and fetching one would rewrite the kubeconfig: "+
			"log in with kubectl first, or switch to an exec plugin", user.AuthProvider.Name)
	}
	user.Token, user.AuthProvider = token, nil
	return nil
}
