package environments

import "context"

// Provisioner is a Provider that creates cloud resources. Its Connect shows what
// it would create and asks through Request.Confirm. Those resources stay even if it
// then fails, and the next Connect goes on from there.
type Provisioner interface {
	Provider
	// Plan describes what Connect would create, and changes nothing.
	Plan(ctx context.Context, req Request) ([]string, error)
	// Deprovision asks, removes what Connect created and nothing else, and describes that.
	Deprovision(ctx context.Context, req Request) ([]string, error)
}

// Workload is an operator that is being deployed.
type Workload struct{ Name, Namespace, ServiceAccount string }

// Identity is how a workload's pods are tied to an identity in a cloud.
type Identity struct{ ServiceAccountAnnotations, PodLabels map[string]string }
