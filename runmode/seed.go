package runmode

import (
	"context"
	"fmt"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// seed creates each seed resource once, so one that the user deletes does not come back with a reload.
func (o *operator) seed(ctx context.Context) error {
	owner := o.cluster.owner
	if o.policy == crdlifecycle.Persistent {
		// Whoever keeps the CRDs wants to keep what is stored in them.
		owner = nil
	}
	for _, object := range o.current.seeds {
		key := object.String() + " in " + object.GetNamespace()
		if o.seeded[key] {
			continue
		}
		creator := ownership.Creator{Clients: o.cluster.clients, Owner: owner}
		outcome, err := creator.Create(ctx, object, o.current.project.Namespace, ownership.Leave)
		if err != nil {
			return fmt.Errorf("seed %w", err)
		}
		o.seeded[key] = true
		if outcome == ownership.Created {
			o.progress.Infof("Created %s", object)
		}
	}
	return nil
}
