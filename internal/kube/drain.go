package kube

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
)

// nudgeInterval is how long an empty CRD may stay Terminating before the API server is made to look at it again.
const nudgeInterval = 2 * time.Second

// DrainCRD waits until a CRD that has been deleted is gone, for as long as its instances keep going. It is for
// when the operator has stopped, so it clears their finalizers without running them. It returns those instances, even with an error.
func (c *Clients) DrainCRD(ctx context.Context, crd *CRD, report Countdown) ([]Instance, error) {
	ctx, progress, cancel := WhileProgressing(ctx, StallTimeout)
	defer cancel()
	if crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
		// With the webhook gone, the server could not read older objects to delete them.
		if err := c.patchCRD(ctx, crd, `{"metadata":{"uid":%q},"spec":{"conversion":{"strategy":"None","webhook":null}}}`); err != nil {
			return nil, err
		}
	}
	var skipped []Instance
	count := remaining{lowest: math.MaxInt, progress: progress, report: report}
	moved, scanned := time.Now(), false
	err := Until(ctx, 0, func(ctx context.Context) error {
		first, left, listErr := c.firstInstances(ctx, crd)
		current, err := c.CRD(ctx, crd.Name)
		if err == nil && (current == nil || current.UID != crd.UID) {
			return nil
		}
		if err := errors.Join(err, listErr); err != nil {
			return NotYet("%w", err)
		}
		if count.is(left) {
			moved = time.Now()
		}
		// Once all were looked at, any finalizer that is left comes to the front as the others go.
		if (!scanned && left > len(first)) || slices.ContainsFunc(first, func(i Instance) bool { return i.held }) {
			cleared, err := c.clearFinalizers(ctx, crd, progress)
			skipped, scanned = append(skipped, cleared...), err == nil
			if err != nil {
				return NotYet("clearing the finalizers of %w", err)
			}
		}
		if left == 0 && time.Since(moved) > nudgeInterval {
			// The server's finalizer can fail on storage that is still being set up, and tries again only when the CRD changes.
			moved = time.Now()
			_ = c.patchCRD(ctx, crd, `{"metadata":{"uid":%q,"annotations":{"operatorhost.dev/deleting":"`+moved.Format(time.TimeOnly)+`"}}}`)
		}
		return NotYet("the API server has not removed it, and it has %d instances", left)
	})
	return skipped, err
}

// patchCRD takes a merge patch with a place for the UID, which keeps it from a later CRD of the same name.
func (c *Clients) patchCRD(ctx context.Context, crd *CRD, format string) error {
	patch := fmt.Appendf(nil, format, crd.UID)
	_, err := c.CRDs.Patch(ctx, crd.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return IgnoreNotFound(err)
}

// clearFinalizers returns the instances that lost an operator's finalizer.
func (c *Clients) clearFinalizers(ctx context.Context, crd *CRD, progress func()) (cleared []Instance, err error) {
	var mu sync.Mutex
	// A later CRD of the same name may have taken this one's place before the list, and its instances must keep their finalizers.
	sameCRD := sync.OnceValue(func() bool {
		current, _ := c.CRD(ctx, crd.Name)
		return current != nil && current.UID == crd.UID
	})
	held := func(i Instance) bool { return i.held && sameCRD() }
	err = c.changeInstances(ctx, crd, held, func(ctx context.Context, client metadata.ResourceInterface, i Instance) error {
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, i.UID)
		if _, err := client.Patch(ctx, i.Name, types.MergePatchType, patch, metav1.PatchOptions{}); IgnoreNotFound(err) != nil {
			return err
		}
		progress()
		mu.Lock()
		defer mu.Unlock()
		if len(i.Finalizers) > 0 {
			cleared = append(cleared, i)
		}
		return nil
	})
	return cleared, err
}
