package objects

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/kube"
)

const maxListed = 500

// List returns the first objects of a CRD in all namespaces, and whether there are more.
func (c *Cluster) List(ctx context.Context, crd CRD) (items []Summary, more bool, err error) {
	list, err := c.objects.Resource(crd.Resource).List(ctx, metav1.ListOptions{Limit: maxListed})
	if err != nil {
		return nil, false, fmt.Errorf("listing %s: %w", crd.Name, err)
	}
	summarizer := crd.summarizer()
	for i := range list.Items {
		items = append(items, *summarizer.summarize(&list.Items[i]))
	}
	return items, list.GetContinue() != "", nil
}

// All returns every object of a CRD, in no order. The first call begins to watch them, and loaded is false until they have been listed.
// With an error, they are the last that were known.
func (c *Cluster) All(ctx context.Context, crd CRD) (items []*Summary, loaded bool, err error) {
	client, summarizer := c.objects.Resource(crd.Resource), crd.summarizer()
	m := c.instances.get(c.life, crd.revision, source[Summary]{
		list: func(ctx context.Context, visit func(metav1.Object)) (string, error) {
			return kube.Each(ctx, client.List, "", func(o *unstructured.Unstructured) error {
				visit(o)
				return nil
			})
		},
		watch: client.Watch,
		keep:  func(o metav1.Object) *Summary { return summarizer.summarize(o.(*unstructured.Unstructured)) },
	})
	ctx, cancel := context.WithTimeout(ctx, loadWait)
	defer cancel()
	items, loaded, err = m.read(ctx)
	if err != nil {
		err = fmt.Errorf("%s cannot be read, so what is shown may be out of date: %w", crd.Name, err)
	}
	return items, loaded, err
}
