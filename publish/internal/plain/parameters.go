package plain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

// parameters writes a plain parameter's default, and leaves a secret one's Secret to the user.
type parameters struct {
	namespace string
	warnings  []string
}

func (s *parameters) Text(p *model.Parameter, in *bundle.Item, inContainer bool) (string, error) {
	switch {
	case in.Is(manifest.Secret) && len(in.SecretValues()) > 0:
		// Such a Secret is left out, so any text will do.
		return p.Name, nil
	case p.Default == nil:
		return "", fmt.Errorf("the parameter %q has no default, and plain YAML has no values: "+
			"give it one with WithDefault, or use PublishAsKubernetesOperator", p.Name)
	case inContainer:
		return strings.ReplaceAll(*p.Default, "$", "$$"), nil
	}
	return *p.Default, nil
}

func (s *parameters) SecretKey(p *model.Parameter) (name, key string) {
	name, key = bundle.ParameterSecret(p), bundle.ParameterKey
	warning := fmt.Sprintf("the parameter %q is secret, and is not written to a file: "+
		"create the Secret %s, with the key %q, in namespace %s yourself", p.Name, name, key, s.namespace)
	if !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
	return name, key
}
