package workload

import (
	"github.com/operatorhost/operatorhost/runmode/internal/network"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// startGateway returns nil for a program that has no hook.
func (l *launcher) startGateway(v *source.Version) (*network.Gateway, error) {
	if v.NoNetwork != "" {
		return nil, nil
	}
	run, c := l.spec.Run, l.cluster
	in := network.Input{Clients: c.Clients, Namespace: v.Project.Namespace, Warn: func(warning string) { l.Report.WarnOnce(warning) }}
	if l.Faults != nil {
		in.Dialled = l.Faults.Dialled
	}
	if run.ClusterNetwork == nil && !c.Local {
		in.Closed = c.Description + " is not known to be local: allow it with --cluster-network or runmode.WithClusterNetwork. " +
			"If this machine has its own route to the cluster, use --no-cluster-network"
	}
	return network.Start(in)
}
