package environments

import "context"

// Keeper is a Provider whose cluster can outlast a run or a deploy. "apphost clean" names such a cluster, and deletes it when asked to.
type Keeper interface {
	// Kept returns nil unless there is a kept cluster that the provider created. It starts nothing.
	Kept(ctx context.Context, req Request) (*KeptCluster, error)
}

// KeptCluster is a cluster that stays until somebody deletes it.
type KeptCluster struct {
	// Description is the same as that of its Cluster.
	Description string
	// Running says that it answers with no run. Broken says that Connect would fail, as for one whose containers are stopped.
	Running, Broken bool
	// Delete destroys the cluster and all that is in it.
	Delete func(ctx context.Context) error
}
