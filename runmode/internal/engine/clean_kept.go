package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/store"
)

// deleteKept deletes an environment's kept cluster, if it has one, once the user has heard what goes with it.
func deleteKept(ctx context.Context, in *Input, name string) (found bool, removed []string, err error) {
	keeper, ok := in.Connector.Provider(name).(environments.Keeper)
	if !ok {
		return false, nil, nil
	}
	req := in.Connector.Request(ctx, name, environments.ForExisting)
	kept, err := keeper.Kept(ctx, req)
	if err != nil || kept == nil {
		return err != nil, nil, err
	}
	if kept.Broken {
		in.Progress.Warnf("%s is stopped or cannot be opened, so what is in it can be neither counted nor saved", kept.Description)
		err = in.Confirm(ctx, fmt.Sprintf("Delete %s all the same?", kept.Description))
	} else {
		err = saveAndConfirm(ctx, in, req)
	}
	if err != nil {
		return true, nil, err
	}
	step := in.Progress.Step("Deleting %s", kept.Description)
	if err := step.Done(kept.Delete(ctx)); err != nil {
		return true, nil, fmt.Errorf("%s: %w", kept.Description, err)
	}
	return true, []string{kept.Description}, nil
}

func saveAndConfirm(ctx context.Context, in *Input, req environments.Request) (err error) {
	c, err := in.Connector.Connect(ctx, req)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close(context.WithoutCancel(ctx))) }()
	target, err := storeFor(in, req.Name, c)
	if err != nil {
		return err
	}
	if err := checkUnused(ctx, in, target); err != nil {
		return err
	}
	namespaces, err := target.Clients.Typed.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the namespaces of %s: %w", c.Description, err)
	}
	var names []string
	for _, namespace := range namespaces.Items {
		names = append(names, namespace.Name)
	}
	in.Progress.Infof("This deletes %s, with all that is in its namespaces: %s.\n"+
		"Custom resources, ConfigMaps, Secrets and volume claims are saved first. Other objects, and the files in volumes, are not.",
		c.Description, strings.Join(names, ", "))
	deletion := target.NewDeletion(backup.Clean)
	defer func() { err = errors.Join(err, deletion.Close()) }()
	if err := deletion.SaveCluster(ctx); err != nil {
		return err
	}
	if err := in.Confirm(ctx, fmt.Sprintf("Delete %s?", c.Description)); err != nil {
		return err
	}
	// A run may have begun while the user was being asked.
	return checkUnused(ctx, in, target)
}

func checkUnused(ctx context.Context, in *Input, target backup.Store) error {
	// A run that has nothing to remove holds no Lease.
	live, err := store.LiveRuns(in.ID)
	if err != nil {
		return err
	}
	if len(live) > 0 {
		return fmt.Errorf("this AppHost is running, and may be using %s: stop that run first, with \"apphost stop\"", target.Cluster)
	}
	owner, err := ownership.New(target.Clients.Config, in.Owner)
	if err != nil {
		return err
	}
	remains, err := owner.FindRemains(ctx, false)
	if err == nil && len(remains.Live) > 0 {
		return fmt.Errorf("a run is using %s (%s): stop that run first", target.Cluster, strings.Join(remains.Live, ", "))
	}
	return err
}
