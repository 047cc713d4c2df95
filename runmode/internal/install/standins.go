package install

import (
	"context"
	"fmt"

	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// applyStandIns leaves alone an object that is there. One that cannot be created is only a warning, as the operator may do without.
func applyStandIns(ctx context.Context, c *cluster.Cluster, v *source.Version, report *progress.Resource) error {
	standIns, err := v.StandIns()
	if err != nil {
		return err
	}
	creator := ownership.Creator{Clients: c.Clients, Owner: c.Owner}
	for _, o := range standIns {
		outcome, err := creator.Create(ctx, o.Object, v.Project.Namespace, ownership.Leave)
		switch {
		case ctx.Err() != nil:
			return err
		case err != nil:
			report.WarnOnce(fmt.Sprintf("it will not find %s if it looks for that: %v", o, err))
		case outcome == ownership.Created:
			report.Infof("Created an idle stand-in for %s, since %s", o, o.Evidence)
		}
	}
	return nil
}
