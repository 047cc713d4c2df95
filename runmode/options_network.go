package runmode

import (
	"errors"

	"github.com/operatorhost/operatorhost/internal/model"
)

// WithClusterNetwork lets the local process reach the cluster's Services and pods even in
// a cluster that is not known to be local. In local clusters that is the default.
func WithClusterNetwork() Option { return withClusterNetwork(true) }

// WithoutClusterNetwork builds the program as it is, so that it dials the cluster's addresses on this machine's own network.
func WithoutClusterNetwork() Option { return withClusterNetwork(false) }

func withClusterNetwork(on bool) Option {
	return func(r *model.RunOptions) {
		if r.ClusterNetwork != nil && *r.ClusterNetwork != on {
			r.Mistakes = append(r.Mistakes, errors.New("the cluster's network is switched both on and off: choose one"))
		}
		r.ClusterNetwork = &on
	}
}
