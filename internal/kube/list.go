package kube

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

const (
	pageSize = 500
	// Parallel is how many requests to have under way for many small changes, so that the round trip does not set the pace.
	Parallel = 64
	// StallTimeout is how long work on any number of objects may go without progress.
	StallTimeout = 45 * time.Second
)

// list is a page of either a dynamic or a metadata client.
type list interface {
	runtime.Object
	metav1.ListInterface
}

// Each visits the objects of a list in pages, so that memory does not grow with their number.
// It returns the version of the list, from which a watch misses nothing. T is the pointer type of the list's items.
func Each[T runtime.Object, L list](
	ctx context.Context, page func(context.Context, metav1.ListOptions) (L, error), selector string, visit func(T) error,
) (resourceVersion string, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		var found L
		// The first list of a new CRD is refused until the server has set up its storage.
		err := Until(ctx, StallTimeout, func(ctx context.Context) (err error) {
			found, err = page(ctx, options)
			return err
		})
		if err == nil && options.Continue == "" {
			resourceVersion = found.GetResourceVersion()
		}
		return found, err
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 1
	err = pages.EachListItemWithAlloc(ctx, metav1.ListOptions{LabelSelector: selector}, func(o runtime.Object) error { return visit(o.(T)) })
	if err != nil {
		return "", err
	}
	return resourceVersion, nil
}

// WhileProgressing returns a context that ends, with the cause context.DeadlineExceeded, once progress has not been called for the given time.
// The first call may take StallTimeout, so that a short time does not cut off the first look.
func WhileProgressing(parent context.Context, stall time.Duration) (ctx context.Context, progress, cancel func()) {
	ctx, end := context.WithCancelCause(parent)
	timer := time.AfterFunc(max(stall, StallTimeout), func() { end(context.DeadlineExceeded) })
	return ctx, func() { timer.Reset(stall) }, func() {
		timer.Stop()
		end(nil)
	}
}
