// Package deployed finds the release that a deploy has installed, and shows it: its status, its logs and its kubeconfig.
package deployed

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/kube/rollout"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
	"github.com/operatorhost/operatorhost/publish/internal/target"
)

// Input is the AppHost, its user and its clusters.
type Input struct {
	*model.App
	*console.Console
	Connector helmrelease.Connector
}

// Release is one that is installed.
type Release struct {
	*helmrelease.Release
	// Operators are as the manifests have them now. There are none if those cannot be read.
	Operators []*bundle.Operator
}

// Open never creates a cluster. The environment may be empty when there is one publish target. The caller closes the release.
func Open(ctx context.Context, in Input, environment string) (*Release, error) {
	t, err := target.ForEnvironment(in.App, environment)
	if err != nil {
		return nil, err
	}
	found, namespace := &Release{}, t.Namespace()
	switch b, err := t.Load(ctx, in.App, in.Progress); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil:
		found.Operators, namespace = b.Operators, b.Namespace
	case namespace == "":
		return nil, fmt.Errorf("%w\nThe manifests are needed to find the release's namespace: fix them, or name it in Helm.Namespace", err)
	default:
		in.Progress.Warnf("going by the release alone: %v", err)
	}
	found.Release, err = helmrelease.Connect(ctx, in.Connector, in.Connector.Request(ctx, t.Name, environments.ForExisting), t.Chart, namespace, false)
	if errors.Is(err, environments.ErrNoCluster) {
		return nil, fmt.Errorf(`nothing is deployed, as environment %q has no cluster: "apphost deploy" creates it`, t.Name)
	}
	if err != nil {
		return nil, err
	}
	if !found.Last.Installed() {
		found.Close(ctx)
		return nil, fmt.Errorf(`there is no %s: run "apphost deploy", or give this command the cluster and namespace that the deploy had`, found)
	}
	return found, nil
}

// workload is one of the release's, under the name that the AppHost has for it, or else its own.
type workload struct {
	rollout.Workload
	name string
}

func (r *Release) workloads(ctx context.Context) ([]workload, error) {
	objects, err := r.Helm.Objects(ctx, r.Last)
	if err != nil {
		return nil, err
	}
	var all []workload
	for _, o := range objects {
		if !helmrelease.Followed(o) {
			continue
		}
		w := workload{Workload: rollout.WorkloadOf(o), name: o.GetName()}
		for _, op := range r.Operators {
			if op.Deployment.Name == o.GetName() {
				w.name = op.Name
			}
		}
		all = append(all, w)
	}
	return all, nil
}

// Kubeconfig returns a file with one context, whose namespace is the release's.
func Kubeconfig(ctx context.Context, in Input, environment string) ([]byte, error) {
	r, err := Open(ctx, in, environment)
	if err != nil {
		return nil, err
	}
	defer r.Close(ctx)
	config := r.Cluster.Kubeconfig.DeepCopy()
	if err := clientcmdapi.MinifyConfig(config); err != nil {
		return nil, fmt.Errorf("the kubeconfig of %s: %w", r.Location.Cluster, err)
	}
	config.Contexts[config.CurrentContext].Namespace = r.Location.Namespace
	return clientcmd.Write(*config)
}
