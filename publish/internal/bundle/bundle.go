// Package bundle applies the publish options to the operators of one target.
// Charts and plain YAML are both written from its result, so they agree.
package bundle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/publish/internal/about"
)

// OperatorAnnotation tells the StatefulSet or DaemonSet that is an operator's workload from the others of a release.
const OperatorAnnotation = "operatorhost.dev/operator"

// Member is an operator with its options for one target.
type Member struct {
	Operator *model.Operator
	Options  *model.Publish
}

// Bundle is all that one target installs.
type Bundle struct {
	// Namespace is where deploy installs it, and where plain YAML goes.
	Namespace string
	// NamespaceLabels are those of the Namespace objects that were dropped.
	NamespaceLabels map[string]string
	Operators       []*Operator
	// Programs are the Go apps and containers, each in the shape of an operator with no account and no CRDs.
	Programs []*Operator
	Warnings []string

	app   *model.App
	scope Scope
}

// Operator is a project with the options applied.
type Operator struct {
	*project.Project
	// Declared is set for an operator, and Resource for a program.
	Declared *model.Operator
	Resource *model.Resource
	// Task marks a program that runs to completion.
	Task bool
	// Account is the name of the pod's ServiceAccount, whose object is always among Objects.
	Account string
	// CreateAccount is false for a ServiceAccount that is someone else's to create.
	CreateAccount bool
	// CRDNames include those of CRDs that were skipped.
	CRDNames []string
	// ClusterCRDNames are those among them whose instances have no namespace.
	ClusterCRDNames []string
	// ChartExtras are the files that its maintainers add to a chart, by slash-separated path.
	ChartExtras map[string][]byte
	// Metadata is nil unless the options have some. Its icon is a URL.
	Metadata *model.Metadata
}

// Noun is what messages call it.
func (op *Operator) Noun() string {
	if op.Resource != nil {
		return "resource"
	}
	return "operator"
}

// Load reads the members' projects. An empty namespace means the first member's own.
func Load(ctx context.Context, members []Member, namespace string) (*Bundle, error) {
	b := &Bundle{Namespace: namespace, NamespaceLabels: map[string]string{}}
	for _, member := range members {
		p, err := project.LoadOperator(ctx, member.Operator)
		if err != nil {
			return nil, err
		}
		if err := b.add(member, p.Clone()); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *Bundle) add(member Member, p *project.Project) error {
	op := &Operator{Project: p, Declared: member.Operator}
	if err := p.SetImage(cmp.Or(member.Options.Image.Prebuilt, p.Container().Image)); err != nil {
		return fmt.Errorf("operator %q: %w", p.Name, err)
	}
	if given := member.Options.Metadata; given != nil {
		icon, err := about.EmbedIcon(given.Icon, member.Operator.Source.Dir)
		if err != nil {
			return fmt.Errorf("operator %q: %w", p.Name, err)
		}
		op.Metadata = new(*given)
		op.Metadata.Icon = icon
	}
	b.Namespace = cmp.Or(b.Namespace, p.Namespace)
	for _, warning := range p.Warnings {
		b.warn(op, "%s", warning)
	}
	for _, key := range slices.Sorted(maps.Keys(p.NamespaceLabels)) {
		value := p.NamespaceLabels[key]
		if first, ok := b.NamespaceLabels[key]; !ok {
			b.NamespaceLabels[key] = value
		} else if first != value {
			b.warn(op, "its namespace label %s=%s gives way to an earlier operator's, %s", key, value, first)
		}
	}
	delete(b.NamespaceLabels, "kubernetes.io/metadata.name")
	for _, crd := range manifest.Select(p.Objects, manifest.CRD) {
		op.CRDNames = append(op.CRDNames, crd.GetName())
		if spec, _ := crd.Object["spec"].(map[string]any); spec["scope"] == "Cluster" {
			op.ClusterCRDNames = append(op.ClusterCRDNames, crd.GetName())
		}
	}
	p.Objects = slices.DeleteFunc(p.Objects, func(o *manifest.Object) bool {
		return member.Options.SkipCRDs && o.Is(manifest.CRD) || member.Options.SkipRBAC && o.IsRBAC()
	})
	warning, err := op.nameAccount(member.Options)
	if err != nil {
		return err
	}
	if warning != "" {
		b.warn(op, "%s", warning)
	}
	if dir := member.Options.ChartExtras; dir != "" {
		if op.ChartExtras, err = readChartExtras(model.Abs(member.Operator.Source.Dir, dir)); err != nil {
			return fmt.Errorf("operator %q: %w", p.Name, err)
		}
	}
	for _, other := range b.Operators {
		if selects(op, other) || selects(other, op) {
			b.warn(op, "one selector matches both its pods and those of %q, so a Service may reach the wrong one: "+
				"give each workload a label of its own", other.Name)
		}
	}
	b.Operators = append(b.Operators, op)
	return nil
}

// WithConfiguration returns a bundle in which the operators' configuration objects are among their other objects.
func (b *Bundle) WithConfiguration() *Bundle {
	whole := *b
	whole.Operators = nil
	for _, op := range b.Operators {
		configured, p := *op, *op.Project
		p.Objects = slices.Concat(p.Objects, p.Configuration)
		configured.Project = &p
		whole.Operators = append(whole.Operators, &configured)
	}
	return &whole
}

func selects(a, b *Operator) bool {
	selector := a.Deployment.Spec.Selector
	return selector != nil && len(selector.MatchLabels) > 0 &&
		labels.SelectorFromSet(selector.MatchLabels).Matches(labels.Set(b.Deployment.Spec.Template.Labels))
}

func (b *Bundle) warn(op *Operator, format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf("operator %q: ", op.Name)+fmt.Sprintf(format, args...))
}
