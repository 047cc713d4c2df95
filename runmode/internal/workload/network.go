package workload

import (
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/network"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// startGateway returns nil for a program that has no hook.
func startGateway(run *model.Run, c *cluster.Cluster, v *source.Version, report *progress.Resource) (*network.Gateway, error) {
	if v.NoNetwork != "" {
		return nil, nil
	}
	in := network.Input{Clients: c.Clients, Namespace: v.Project.Namespace, Warn: func(warning string) { report.WarnOnce(warning) }}
	if run.ClusterNetwork == nil && !c.Local {
		in.Closed = c.Description + " is not known to be local: allow it with --cluster-network or runmode.WithClusterNetwork. " +
			"If this machine has its own route to the cluster, use --no-cluster-network"
	}
	return network.Start(in)
}
