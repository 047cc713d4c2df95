package install

import (
	"context"
	"fmt"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// Policy returns the policy that the model names.
func Policy(declared model.CRDPolicy) crdlifecycle.Policy {
	return map[model.CRDPolicy]crdlifecycle.Policy{
		model.EphemeralCRDs: crdlifecycle.Ephemeral, model.PersistentCRDs: crdlifecycle.Persistent,
		model.RequireCRDs: crdlifecycle.Require, model.SkipCRDs: crdlifecycle.Skip,
	}[declared]
}

// crds applies an operator's CRDs under its policy.
type crds struct {
	cluster *cluster.Cluster
	policy  crdlifecycle.Policy
	report  *progress.Resource
	// allowBreaking lets the persistent policy harm stored objects in a cluster that is not local.
	allowBreaking bool
}

// guard refuses only where the CRD outlives the run, in a cluster that others may use.
func (c crds) guard() crdlifecycle.Guard {
	allow := c.allowBreaking || c.cluster.Local || c.policy != crdlifecycle.Persistent
	return crdlifecycle.Guard{Saved: c.cluster.Saved, Allow: allow, Disposable: c.cluster.Disposable}
}

// wanted leaves out the third-party CRDs that the persistent policy would overwrite.
func (c crds) wanted(ctx context.Context, v *source.Version) ([]*kube.CRD, error) {
	var wanted []*kube.CRD
	for _, crd := range v.CRDs {
		if c.policy == crdlifecycle.Persistent && crd.ThirdParty {
			current, err := c.cluster.Clients.CRD(ctx, crd.Name)
			if err != nil {
				return nil, fmt.Errorf("cannot tell whether the CRD %s exists: %w", crd.Name, err)
			}
			if current != nil && !ownership.Ephemeral(ownership.CRD(crd.Name), current) {
				continue
			}
		}
		wanted = append(wanted, crd.CRD)
	}
	return wanted, nil
}

func (c crds) check(ctx context.Context, v *source.Version) error {
	wanted, err := c.wanted(ctx, v)
	if err != nil {
		return err
	}
	return c.guard().CheckSession(ctx, c.cluster.CRDs, c.policy, wanted)
}

// apply returns, for each CRD that it looked at, whether the run may change that CRD.
func (c crds) apply(ctx context.Context, v *source.Version) (managed map[string]bool, err error) {
	wanted, err := c.wanted(ctx, v)
	if err != nil {
		return nil, err
	}
	if c.policy == crdlifecycle.Persistent && c.cluster.Disposable {
		c.report.WarnOnce(fmt.Sprintf("its CRDs are persistent, but %s ends with the run and keeps nothing: "+
			"pass --keep, or in an AppHost use embedded.WithPersistentData, kind.WithKeep or k3s.WithKeep", c.cluster.Description))
	}
	changes, err := c.guard().Apply(ctx, c.cluster.CRDs, c.policy, wanted)
	managed = map[string]bool{}
	for _, change := range changes {
		if change.Warning != "" {
			c.report.WarnOnce(fmt.Sprintf("the CRD %s: %s", change.Name, change.Warning))
		}
		if change.Action != crdlifecycle.Unchanged {
			object := &event.Object{Action: event.Action(change.Action), Name: change.Name, Policy: c.policy.String()}
			c.report.Emit(event.Event{Type: event.TypeObject, Object: object})
		}
		managed[change.Name] = change.Managed
	}
	return managed, err
}
