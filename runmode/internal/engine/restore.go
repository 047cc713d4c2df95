package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/kube"
)

// RestoreSettings is the command line of restore.
type RestoreSettings struct {
	File string
	// Environment, if set, replaces the one that the file names.
	Environment string
}

// Restore puts the objects of a saved file back into their cluster. It returns what it did even with an error.
func Restore(ctx context.Context, in *Input, settings RestoreSettings) (result *backup.Result, err error) {
	saved, err := backup.Open(settings.File)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(settings.Environment, saved.Environment)
	if in.Environment(name) == nil {
		return nil, console.UsageError{Err: fmt.Errorf("the AppHost has no environment %q: name one with --environment", name)}
	}
	request := in.Connector.Request(ctx, name, environments.ForExisting)
	request.DeployTarget = saved.FromDeployTarget
	c, err := in.Connector.Connect(ctx, request)
	if errors.Is(err, environments.ErrNoCluster) {
		return nil, fmt.Errorf("%w: start a run, which creates it, or name another environment with --environment", err)
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Close(context.WithoutCancel(ctx))) }()
	store, err := storeFor(in, name, c)
	if err != nil {
		return nil, err
	}
	store.DeployTarget = saved.FromDeployTarget
	if !store.SameCluster(ctx, saved) {
		question := fmt.Sprintf("The file is from %s, and this is another cluster. Restore into %s?", saved.Cluster, c.Description)
		if err := in.Confirm(ctx, question); err != nil {
			return nil, err
		}
	}
	restored, err := store.Restore(ctx, saved)
	if err == nil && saved.Reason == backup.Takeover {
		in.Progress.Infof(`What the takeover added is still there. "apphost destroy" removes it, and leaves what was restored`)
	}
	return &restored, err
}

// storeFor is where a command saves the objects of an environment's cluster.
func storeFor(in *Input, environment string, c *environments.Cluster) (backup.Store, error) {
	store := backup.Store{
		StateDir: in.StateDir, HostFlags: in.HostFlags, Environment: environment, Cluster: c.Description, Progress: in.Progress,
	}
	config, err := c.RESTConfig()
	if err == nil {
		store.Clients, err = kube.NewClients(config)
	}
	return store, err
}
