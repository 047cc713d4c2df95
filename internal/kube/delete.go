package kube

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
)

// Countdown is told how many objects are left, each time that their number has fallen. It may be nil.
type Countdown func(left int)

// remaining follows a number that should fall, and counts each new low as progress.
type remaining struct {
	lowest   int
	progress func()
	report   Countdown
}

func (r *remaining) is(left int) (fell bool) {
	if left >= r.lowest {
		return false
	}
	r.lowest = left
	r.progress()
	if r.report != nil && left > 0 {
		r.report(left)
	}
	return true
}

// DeleteInstances deletes the instances that the CRDs have now, and waits until their finalizers have run.
// It gives up once none has gone for the stall time. The CRDs stay, so giving up leaves none Terminating.
func (c *Clients) DeleteInstances(ctx context.Context, crds []*CRD, stall time.Duration, report Countdown) error {
	deleted := map[types.UID]bool{}
	// Every kind is deleted before any is waited for, as one finalizer may wait for another kind to go.
	for _, crd := range crds {
		err := c.changeInstances(ctx, crd, func(i Instance) bool {
			deleted[i.UID] = true
			return true
		}, func(ctx context.Context, client metadata.ResourceInterface, i Instance) error {
			return client.Delete(ctx, i.Name, *metav1.NewPreconditionDeleteOptions(string(i.UID)))
		})
		if err != nil {
			return fmt.Errorf("deleting %w", err)
		}
	}
	ctx, progress, cancel := WhileProgressing(ctx, stall)
	defer cancel()
	count := remaining{lowest: math.MaxInt, progress: progress, report: report}
	return Until(ctx, 0, func(ctx context.Context) error {
		var left []Instance
		for _, crd := range crds {
			instances, err := c.Instances(ctx, crd)
			if err != nil {
				return err
			}
			left = append(left, slices.DeleteFunc(instances, func(i Instance) bool { return !deleted[i.UID] })...)
		}
		count.is(len(left))
		if len(left) == 0 {
			return nil
		}
		return NotYet("%s %s still has the finalizers %v", left[0].Kind, left[0].Path(), left[0].Finalizers)
	})
}

// changeInstances sends a request for each selected instance, several at a time. One that has gone or been replaced is no failure.
func (c *Clients) changeInstances(
	ctx context.Context, crd *CRD, selected func(Instance) bool, change func(context.Context, metadata.ResourceInterface, Instance) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	client := c.Metadata.Resource(InstanceResource(crd))
	listErr := c.eachInstance(ctx, crd, func(i Instance) error {
		if !selected(i) {
			return nil
		}
		group.Go(func() error {
			err := Until(ctx, StallTimeout, func(ctx context.Context) error { return change(ctx, client.Namespace(i.Namespace), i) })
			if err == nil || apierrors.IsNotFound(err) || IsRace(err) {
				return nil
			}
			return fmt.Errorf("%s %s: %w", i.Kind, i.Path(), err)
		})
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return listErr
}
