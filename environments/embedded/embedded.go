// Package embedded provides a cluster that needs no Docker: etcd, the real
// kube-apiserver, and the garbage-collector, namespace, service-account and
// role-aggregation controllers, in one child process on loopback. It has no
// nodes, so Pods are stored but never run.
//
// The control plane is compiled on first use, into the user's cache folder.
// An installed apphost-control-plane of the same release spares that, and so
// does one that APPHOST_CONTROL_PLANE names.
package embedded

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/emulation"
)

// Option configures an embedded cluster.
type Option func(*provider)

// WithPersistentData keeps the cluster's objects between runs, in the AppHost's
// state folder. They are encrypted, with a key in the user's configuration
// folder. One run at a time can use the cluster.
func WithPersistentData() Option {
	return func(p *provider) { p.persistent = true }
}

// WithSimulatedNodes runs Kubernetes' workload controllers and adds a node that
// runs nothing. Pods become Ready, a Job's succeed, and volume claims are bound,
// so an operator that waits on its workload converges.
func WithSimulatedNodes() Option {
	return func(p *provider) { p.flags = append(p.flags, "-simulate-nodes") }
}

// WithOwnerReferenceEnforcement turns on the OwnerReferencesPermissionEnforcement
// admission plugin, as OpenShift does. It affects an operator that runs as its ServiceAccount.
func WithOwnerReferenceEnforcement() Option {
	return func(p *provider) { p.flags = append(p.flags, "-enforce-owner-references") }
}

// WithKubernetesVersion has the API server emulate a minor version, from "1.34" to "1.37". That switches
// APIs and features on and off, and the code stays that of the newest. Persistent data keeps the version
// that it was made with, and naming another is an error.
func WithKubernetesVersion(version string) Option {
	return func(p *provider) { p.kubernetes, p.invalid = emulation.Parse(version) }
}

// AddCluster declares a cluster that ends with each run. It starts empty, unless it has WithPersistentData.
func AddCluster(host environments.Host, name string, opts ...Option) *environments.Environment {
	p := &provider{}
	for _, opt := range opts {
		opt(p)
	}
	return host.AddEnvironment(name, p)
}

type provider struct {
	persistent bool
	flags      []string
	// kubernetes is empty unless a version was chosen, and invalid is what is wrong with that choice.
	kubernetes string
	invalid    error
}

// CheckDeploy lets deploy refuse before it builds anything.
func (p *provider) CheckDeploy(name string) error {
	return fmt.Errorf("cannot deploy to embedded cluster %q: it has no nodes that run containers, "+
		"so the operator's pod would never start; deploy to a cluster that has some, such as kind", name)
}

// ThrowAway is for verify. It returns a provider with the same options, whose clusters start empty and have simulated nodes.
func (p *provider) ThrowAway() environments.Provider {
	like := *p
	like.persistent, like.flags = false, slices.Clone(p.flags)
	WithSimulatedNodes()(&like)
	return &like
}

func describe(req environments.Request) string {
	// That is the name which "apphost init" gives it.
	if req.Name == "embedded" {
		return "the embedded cluster"
	}
	return fmt.Sprintf("embedded cluster %q", req.Name)
}

func (p *provider) Connect(ctx context.Context, req environments.Request) (*environments.Cluster, error) {
	description := describe(req)
	switch existing := req.Purpose == environments.ForExisting; {
	case req.Purpose == environments.ForDeploy:
		return nil, p.CheckDeploy(req.Name)
	case p.invalid != nil:
		return nil, fmt.Errorf("%s: %w", description, p.invalid)
	case existing && !p.persistent:
		return nil, fmt.Errorf("%s lasts only as long as a run: %w", description, environments.ErrNoCluster)
	case existing && !hasData(req.StateDir):
		return nil, fmt.Errorf("%s has no data yet: %w", description, environments.ErrNoCluster)
	}
	program, err := findProgram(ctx, req.Progress)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", description, err)
	}
	data, version, err := p.openData(req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", description, err)
	}
	flags := p.flags
	if version != emulation.Newest {
		flags = slices.Concat(flags, []string{"-kubernetes=" + version})
		description += " (emulating Kubernetes " + version + ")"
	}
	step := req.Progress.Step("Starting %s", description)
	plane, err := start(ctx, program, flags, data)
	if step.Done(err) != nil {
		return nil, fmt.Errorf("starting %s: %w", description, err)
	}
	done := make(chan error, 1)
	go func() {
		if err := plane.wait(); err != nil {
			done <- fmt.Errorf("%s is gone: %w", description, err)
		}
	}()
	return &environments.Cluster{
		Description: description,
		Kubeconfig:  plane.kubeconfig("embedded-" + req.Name),
		Local:       true,
		Disposable:  !p.persistent,
		Done:        done,
		Close:       func(context.Context) error { return plane.stop() },
	}, nil
}

// openData returns the persistent data, or nil, and the version of Kubernetes to start.
func (p *provider) openData(req environments.Request) (data *dataStore, version string, err error) {
	version = cmp.Or(p.kubernetes, emulation.Newest)
	if !p.persistent {
		return nil, version, nil
	}
	if data, err = openStore(req.StateDir, version); err != nil {
		return nil, "", err
	}
	// An older version would drop the fields that it does not know, and a newer one would lack its default roles.
	// Looking at the data, and deleting it, must stay possible.
	if p.kubernetes != "" && p.kubernetes != data.kubernetes && req.Purpose != environments.ForExisting {
		data.close()
		return nil, "", fmt.Errorf("its data was made with Kubernetes %s, and cannot be used with %s: "+
			"choose %[1]s, or start empty after \"apphost clean --delete-cluster\"", data.kubernetes, p.kubernetes)
	}
	return data, data.kubernetes, nil
}
