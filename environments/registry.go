package environments

import (
	"context"
	"fmt"

	"github.com/operatorhost/operatorhost/internal/imagename"
)

// Registry is where deploy pushes the images that a cluster's nodes then pull.
type Registry struct {
	// Prefix is a host and an optional path, as in "registry.example.com/team".
	// An operator's repository is the prefix, a slash and the operator's name.
	Prefix string
	// Credentials logs in to the prefix's host, and is called for each use. If it
	// is nil, the user's Docker credentials apply.
	Credentials func(ctx context.Context) (RegistryCredentials, error)
}

// RegistryCredentials are what "docker login" takes. The password may be a token.
type RegistryCredentials struct {
	Username, Password string
}

// WithRegistry makes deploy push images under a prefix such as
// "registry.example.com/team", with the user's Docker credentials.
func WithRegistry(prefix string) Option {
	return func(k *kubeconfig) {
		if err := imagename.CheckPrefix(prefix); err != nil {
			k.mistakes = append(k.mistakes, fmt.Errorf("WithRegistry: %w", err))
			return
		}
		k.set("WithRegistry", &k.registry, prefix)
	}
}
