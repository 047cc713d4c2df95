package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/operatorhost/operatorhost/samples/omni/api/v1alpha1"
	"github.com/operatorhost/operatorhost/samples/omni/internal/omni"
	"github.com/operatorhost/operatorhost/samples/omni/internal/template"
)

var errSuspended = waiting{errors.New("the cluster is suspended: unset spec.suspend to go on")}

func (r Operator) clusters() loop[*api.OmniCluster] {
	return loop[*api.OmniCluster]{
		kind: &api.OmniCluster{}, list: &api.OmniClusterList{}, sync: r.syncCluster, finalize: r.deleteCluster,
		watches:  []client.Object{&api.OmniConnection{}},
		uses:     func(o *api.OmniCluster) []string { return []string{o.Spec.ConnectionRef.Name} },
		children: []child{&api.OmniControlPlane{}, &api.OmniWorkers{}, &api.OmniMachine{}},
	}
}

func (r Operator) syncCluster(ctx context.Context, o *api.OmniCluster) (time.Duration, error) {
	interval := o.Spec.SyncInterval.Duration
	if o.Spec.Suspend {
		return 0, report(o, api.Synced, errSuspended)
	}
	text, err := r.render(ctx, o)
	if report(o, api.Validated, err) == nil {
		err = r.push(ctx, o, text)
	}
	if report(o, api.Synced, err) != nil {
		return interval, err
	}
	if o.Status.Phase != omni.Running {
		return min(interval, time.Second), waiting{fmt.Errorf("the remote cluster is %s", o.Status.Phase)}
	}
	return interval, nil
}

func (r Operator) render(ctx context.Context, o *api.OmniCluster) (string, error) {
	planes, planeNames, planesErr := childrenOf[*api.OmniControlPlane](ctx, r.Client, o, &api.OmniControlPlaneList{})
	workers, workerNames, workersErr := childrenOf[*api.OmniWorkers](ctx, r.Client, o, &api.OmniWorkersList{})
	machines, machineNames, machinesErr := childrenOf[*api.OmniMachine](ctx, r.Client, o, &api.OmniMachineList{})
	if err := errors.Join(planesErr, workersErr, machinesErr); err != nil {
		return "", err
	}
	o.Status.ControlPlaneRef, o.Status.WorkersRefs, o.Status.MachineRefs = "", workerNames, machineNames
	if len(planes) == 1 {
		o.Status.ControlPlaneRef = planeNames[0]
	}
	text, err := template.Parts{Cluster: o.DeepCopy(), ControlPlanes: planes, Workers: workers, Machines: machines}.Render(r.TemplateDir)
	if err != nil {
		return "", waiting{err}
	}
	o.Status.RenderedTemplateHash = hash(text)
	return text, nil
}

func (r Operator) push(ctx context.Context, o *api.OmniCluster, text string) error {
	backend, err := r.backendOf(ctx, o)
	if err != nil {
		return err
	}
	remote, err := backend.Sync(ctx, o.RemoteName(), text)
	if err == nil {
		o.Status.Phase = remote.Phase
	}
	return err
}

func (r Operator) deleteCluster(ctx context.Context, o *api.OmniCluster) error {
	// With no phase it was never synced, so a remote cluster of that name is not ours.
	if o.Spec.DeletePolicy.Orphan || o.Status.Phase == "" {
		return nil
	}
	if o.Spec.Suspend {
		return errSuspended
	}
	backend, err := r.backendOf(ctx, o)
	if err != nil {
		return fmt.Errorf("%w, or set spec.deletePolicy.orphan", err)
	}
	return backend.Delete(ctx, o.RemoteName(), o.Spec.DeletePolicy.DestroyMachines)
}

// child is a part of a cluster's template.
type child interface {
	object
	Cluster() string
}

// childrenOf sorts by name, so that the same objects give the same hash.
func childrenOf[T child](ctx context.Context, c client.Client, cluster *api.OmniCluster, list client.ObjectList) (found []T, names []string, err error) {
	if err := c.List(ctx, list, client.InNamespace(cluster.Namespace)); err != nil {
		return nil, nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if o := item.(T); o.Cluster() == cluster.Name && o.GetDeletionTimestamp().IsZero() {
			found, names = append(found, o), append(names, o.GetName())
		}
		return nil
	})
	slices.SortFunc(found, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	slices.Sort(names)
	return found, names, err
}

// children are ready when their cluster is, as its controller does all the work.
func children[T child](r Operator, kind T, list client.ObjectList) loop[T] {
	return loop[T]{
		kind: kind, list: list,
		watches: []client.Object{&api.OmniCluster{}},
		uses:    func(o T) []string { return []string{o.Cluster()} },
		sync: func(ctx context.Context, o T) (time.Duration, error) {
			var cluster api.OmniCluster
			err := r.get(ctx, o, o.Cluster(), &cluster)
			if err == nil && !cluster.Status.IsReady() {
				err = waiting{fmt.Errorf("the OmniCluster %s is not ready: see its conditions", cluster.Name)}
			}
			return 0, err
		},
	}
}
