package main

import (
	"context"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apiextensions-apiserver/pkg/client/informers/externalversions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// kindWatcher makes the garbage collector learn of a new kind at once, instead
// of on its 30 s timer. The collector polls it quickly, and it holds each call
// until there may be something new to tell.
type kindWatcher struct {
	discovery.ServerResourcesInterface
	crds    cache.Store
	changed chan struct{}
	settled bool
}

func watchKinds(ctx context.Context, config *rest.Config, resources discovery.ServerResourcesInterface) (*kindWatcher, error) {
	client, err := clientset.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	informer := externalversions.NewSharedInformerFactory(client, 0).Apiextensions().V1().CustomResourceDefinitions().Informer()
	w := &kindWatcher{ServerResourcesInterface: resources, crds: informer.GetStore(), changed: make(chan struct{}, 1)}
	notify := func(any) {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, crd any) { notify(crd) },
	})
	if err != nil {
		return nil, err
	}
	go informer.RunWithContext(ctx)
	return w, nil
}

func (w *kindWatcher) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	if w.settled {
		select {
		case <-w.changed:
		case <-time.After(30 * time.Second): // aggregated APIs come and go too
		}
	}
	lists, err := w.ServerResourcesInterface.ServerPreferredResources()
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, crd := range w.crds.List() {
		crds = append(crds, crd.(*apiextensionsv1.CustomResourceDefinition))
	}
	w.settled = len(lists) > 0 && discovered(lists, crds)
	return lists, err
}

// discovered reports whether discovery, which lags behind, lists every CRD that is served.
func discovered(lists []*metav1.APIResourceList, crds []*apiextensionsv1.CustomResourceDefinition) bool {
	names := map[string]bool{}
	for _, list := range lists {
		group := schema.FromAPIVersionAndKind(list.GroupVersion, "").Group
		for _, resource := range list.APIResources {
			names[resource.Name+"."+group] = true
		}
	}
	for _, crd := range crds {
		served := slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served })
		if served && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) && !names[crd.Name] {
			return false
		}
	}
	return true
}
