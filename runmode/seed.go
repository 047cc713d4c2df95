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
		created, err := o.cluster.creator.Create(ctx, object, o.current.project.Namespace, owner, ownership.Leave)
		if err != nil {
			return fmt.Errorf("seed %w", err)
		}
		if o.seeded[key] = true; created {
			o.progress.Infof("Created %s", object)
		}
	}
	return nil
}
