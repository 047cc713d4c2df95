package publish

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/operatorhost/operatorhost/internal/model"
)

// Option changes how one operator is published to one target.
type Option func(*model.PublishOptions)

// GenerateCRDs publishes the operator's CRDs. It is the default.
func GenerateCRDs() Option {
	return func(p *model.PublishOptions) {
		p.SkipCRDs = false
		choose(p, "CRDs", "GenerateCRDs()")
	}
}

// SkipCRDs leaves the CRDs out, for clusters where something else installs them.
func SkipCRDs() Option {
	return func(p *model.PublishOptions) {
		p.SkipCRDs = true
		choose(p, "CRDs", "SkipCRDs()")
	}
}

// GenerateRBAC publishes the operator's roles and bindings. It is the default.
func GenerateRBAC() Option {
	return func(p *model.PublishOptions) {
		p.SkipRBAC = false
		choose(p, "RBAC", "GenerateRBAC()")
	}
}

// SkipRBAC leaves roles and bindings out. The ServiceAccount stays, for others to bind.
func SkipRBAC() Option {
	return func(p *model.PublishOptions) {
		p.SkipRBAC = true
		choose(p, "RBAC", "SkipRBAC()")
	}
}

// WithServiceAccount names the pod's ServiceAccount, and every binding follows.
// The default is the operator's name.
func WithServiceAccount(name string) Option {
	return func(p *model.PublishOptions) {
		call := fmt.Sprintf("WithServiceAccount(%q)", name)
		if valid(p, call, validation.IsDNS1123Subdomain(name)) {
			p.ServiceAccount = name
			choose(p, "ServiceAccount", call)
		}
	}
}

// KeepServiceAccount leaves the pod's ServiceAccount with the name that the
// manifests give it, for when bindings outside them rely on that.
func KeepServiceAccount() Option {
	return func(p *model.PublishOptions) {
		p.KeepServiceAccount = true
		choose(p, "ServiceAccount", "KeepServiceAccount()")
	}
}

// WithNamespace sets the namespace of the release, or of the plain YAML. The
// default is the environment's Helm.Namespace, else the manifests' own, else
// "<operator>-system".
func WithNamespace(name string) Option {
	return func(p *model.PublishOptions) {
		call := fmt.Sprintf("WithNamespace(%q)", name)
		if valid(p, call, validation.IsDNS1123Label(name)) {
			p.Namespace = name
			choose(p, "Namespace", call)
		}
	}
}

// WithChartExtras adds the files of a folder, such as templates/dashboard.yaml, to the chart. Its
// README.md, values.yaml and templates/NOTES.txt join the chart's own. A relative dir starts at the project's folder.
func WithChartExtras(dir string) Option {
	return func(p *model.PublishOptions) {
		if dir == "" || p.Environment == "" {
			p.Mistakes = append(p.Mistakes, errors.New("publish.WithChartExtras: name a folder, in a call of PublishAsKubernetesOperator"))
			return
		}
		p.ChartExtras = dir
		choose(p, "ChartExtras", fmt.Sprintf("WithChartExtras(%q)", dir))
	}
}

func valid(p *model.PublishOptions, call string, problems []string) bool {
	if len(problems) > 0 {
		p.Mistakes = append(p.Mistakes, fmt.Errorf("publish.%s: the name is not valid: %s", call, strings.Join(problems, "; ")))
	}
	return len(problems) == 0
}

// choose records which call settled a setting, so that a contrary one is a mistake.
func choose(p *model.PublishOptions, setting, call string) {
	if earlier, ok := p.Chosen[setting]; ok && earlier != call {
		p.Mistakes = append(p.Mistakes, fmt.Errorf("publish.%s conflicts with publish.%s: remove one of them", call, earlier))
	}
	if p.Chosen == nil {
		p.Chosen = map[string]string{}
	}
	p.Chosen[setting] = call
}
