// Package install puts into a cluster what a version of an operator needs: its namespace,
// CRDs, configuration, account, webhooks and seeds. At a reload it updates them in place.
package install

import (
	"context"
	"errors"

	"github.com/operatorhost/operatorhost/crdlifecycle"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// Operator installs one operator. Of its methods, only Check may run beside another.
type Operator struct {
	Webhooks *Webhooks
	Access   *Access
	// Pod is nil for a local process.
	Pod *Pod

	cluster *cluster.Cluster
	run     *model.Run
	report  *progress.Resource
	crds    crds
	config  objects
	seeds   objects
	// generation is the cluster's at the last install.
	generation int64
}

// New takes run settings into which the command line is merged, and the path for the operator's kubeconfig.
func New(name string, run *model.Run, kubeconfig string, c *cluster.Cluster, report *progress.Resource) *Operator {
	o := &Operator{
		Webhooks: &Webhooks{cluster: c, name: name, run: run, report: report},
		Access:   &Access{Kubeconfig: kubeconfig, cluster: c, name: name, asAccount: run.AsServiceAccount},
		cluster:  c, run: run, report: report,
		crds: crds{cluster: c, policy: Policy(run.Policy), report: report, allowBreaking: run.AllowBreaking},
	}
	if run.InPod {
		o.Pod = &Pod{Webhooks: &PodWebhooks{cluster: c, shared: o.Webhooks}, cluster: c, report: report}
	}
	return o
}

// Check finds what would stop the operator, without changing the cluster.
func (o *Operator) Check(ctx context.Context, v *source.Version, hasPrerequisites bool) error {
	err := checkDeployed(ctx, o.cluster, v.Project, o.run.AlongsideDeployed, o.report)
	if o.Pod != nil {
		err = errors.Join(o.Pod.check(ctx, v), err)
	}
	// A prerequisite may bring the CRDs that it requires.
	if o.crds.policy == crdlifecycle.Require && hasPrerequisites {
		return err
	}
	return errors.Join(o.crds.check(ctx, v), err)
}

// Install is all that must be there before the process starts.
func (o *Operator) Install(ctx context.Context, v *source.Version) error {
	if generation := o.cluster.Generation(); generation != o.generation {
		o.generation, o.config, o.seeds = generation, objects{}, objects{}
		o.Webhooks.hooks.Forget()
		if o.Pod != nil {
			o.Pod.applied = objects{}
		}
	}
	// First, since a cluster that cannot reach this machine ends the run.
	if err := o.Webhooks.connect(ctx, v); err != nil {
		return err
	}
	if _, err := o.cluster.Clients.EnsureNamespace(ctx, v.Project.Namespace, v.Project.NamespaceLabels); err != nil {
		return err
	}
	if err := ensureOtherNamespaces(ctx, o.cluster, v.Project, o.report); err != nil {
		return err
	}
	managed, err := o.crds.apply(ctx, v)
	if err != nil {
		return err
	}
	o.Webhooks.managed = managed
	if err := o.applyConfig(ctx, v); err != nil {
		return err
	}
	if o.Pod != nil {
		return o.Pod.install(ctx, v)
	}
	if err := applyStandIns(ctx, o.cluster, v, o.report); err != nil {
		return err
	}
	return o.Access.apply(ctx, v.Project)
}

// applyConfig writes a ConfigMap or a Secret only when its manifest has changed, since the operator may fill it in.
func (o *Operator) applyConfig(ctx context.Context, v *source.Version) error {
	creator := ownership.Creator{Clients: o.cluster.Clients, Owner: o.cluster.Owner}
	for _, object := range v.Config() {
		if object.GetNamespace() != v.Project.Namespace && !o.cluster.Disposable {
			continue
		}
		edited := o.config.compare(object) == edited
		outcome, err := creator.Create(ctx, object, v.Project.Namespace, ownership.Update)
		if err != nil {
			return err
		}
		o.config.remember(object)
		if edited {
			tell(o.report, object, outcome)
		}
	}
	return nil
}

// Close ends what the operator has on this machine. Its objects go when the run leaves the cluster.
func (o *Operator) Close() {
	o.Webhooks.hooks.Close()
	o.Access.close()
}
