package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// dropped looks at the objects that the upgrade takes out of the release.
func (c *change) dropped(ctx context.Context, r *helmrelease.Release) (helmrelease.Dropped, error) {
	if r.Foreign {
		// A takeover spares them all.
		return helmrelease.Dropped{}, nil
	}
	earlier := slices.Clone(c.previous)
	if r.Last.Installed() && !r.Last.Deployed() {
		// Helm upgrades from the last revision that worked.
		good, err := r.Helm.Deployed(ctx)
		if err != nil {
			return helmrelease.Dropped{}, err
		}
		objects, err := r.Helm.Objects(ctx, good)
		if err != nil {
			return helmrelease.Dropped{}, err
		}
		earlier = append(earlier, slices.DeleteFunc(objects, func(o *manifest.Object) bool { return counterpart(c.previous, o) != nil })...)
	}
	return r.Drop(ctx, slices.DeleteFunc(earlier, func(o *manifest.Object) bool { return counterpart(c.objects, o) != nil }))
}

// protect saves what the upgrade would lose, and keeps Helm from deleting what was there before, even when it undoes the change.
func (in installer) protect(ctx context.Context, c *change) error {
	dropped, err := c.dropped(ctx, in.release)
	if err != nil {
		return err
	}
	deletion := in.saved.NewDeletion(backup.Upgrade)
	err = deletion.SaveObjects(ctx, dropped.Written)
	if err := errors.Join(err, deletion.Close()); err != nil {
		return fmt.Errorf("%s cannot be deployed, and is as it was: %w", in.release, err)
	}
	for _, o := range dropped.Spared {
		in.progress.Warnf("%s is no longer in the chart, and stays in the cluster: delete it yourself once it is not needed", o)
	}
	volumes := slices.DeleteFunc(slices.Clone(c.previous), func(o *manifest.Object) bool { return !helmrelease.IsVolume(o) })
	in.release.Helm.Spared = slices.Concat(dropped.Spared, c.Originals, volumes)
	return nil
}
