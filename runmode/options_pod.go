package runmode

import "github.com/operatorhost/operatorhost/internal/model"

// InPod runs the operator in its real pod instead of as a local process. A save builds here,
// sends the program and restarts it in place. The cluster must be kind, k3s or one with a registry.
func InPod() Option {
	return func(r *model.RunOptions) { r.InPod = true }
}
