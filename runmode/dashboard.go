package runmode

import (
	"slices"

	"github.com/operatorhost/operatorhost/runmode/internal/dashboard"
)

// Operators implements dashboard.Source.
func (r *run) Operators() []dashboard.Operator {
	var all []dashboard.Operator
	for _, o := range r.operators {
		o.mu.Lock()
		if view := o.view; view.Config != nil {
			view.Denials = slices.Clone(view.Denials)
			all = append(all, view)
		}
		o.mu.Unlock()
	}
	return all
}

// show changes what the dashboard knows of the operator.
func (o *operator) show(change func(*dashboard.Operator)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change(&o.view)
}

func (o *operator) showInstalled(v *version) {
	var crds []string
	for _, crd := range v.crds {
		crds = append(crds, crd.Name)
	}
	o.show(func(view *dashboard.Operator) {
		view.Name, view.Environment, view.Policy, view.Config = o.Name, o.cluster.env.Name, o.policy.String(), o.cluster.config
		view.Namespace, view.CRDs = v.project.Namespace, crds
	})
}
