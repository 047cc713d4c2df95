package apphosttest

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
)

// Apply creates or updates objects, as "kubectl apply --server-side --force-conflicts" does. One with no namespace goes
// where seeds go. An object that is not of Kubernetes' own kinds must state its apiVersion and kind. The run does not remove them.
func (h *Host) Apply(environment string, objects ...runtime.Object) {
	h.t.Helper()
	var all []*manifest.Object
	for i, typed := range objects {
		o, err := manifest.NewObject(typed, fmt.Sprintf("object %d of Apply", i+1))
		h.must(err)
		all = append(all, o)
	}
	h.must(h.apply(environment, all))
}

// ApplyYAML is Apply for the objects in a text.
func (h *Host) ApplyYAML(environment, text string) {
	h.t.Helper()
	objects, err := manifest.Parse([]byte(text), "the text of ApplyYAML")
	h.must(err)
	h.must(h.apply(environment, objects))
}

// ApplyFile is Apply for the objects in a file, a folder or a kustomization. A relative path starts at the test's folder.
func (h *Host) ApplyFile(environment, path string) {
	h.t.Helper()
	path, err := filepath.Abs(path)
	h.must(err)
	objects, _, err := project.ReadManifests(path, "test")
	h.must(err)
	h.must(h.apply(environment, objects))
}

func (h *Host) apply(environment string, objects []*manifest.Object) error {
	h.t.Helper()
	if len(objects) == 0 {
		return fmt.Errorf("there is no object to apply to %q", environment)
	}
	clients, err := kube.NewClients(h.Config(environment))
	if err != nil {
		return err
	}
	namespace, _, err := h.kubeconfig(environment).Namespace()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), h.Timeout)
	defer cancel()
	for _, o := range objects {
		if err := applyOne(ctx, clients, o, namespace); err != nil {
			return fmt.Errorf("applying %s from %s: %w", o, o.Source, err)
		}
	}
	return nil
}

func applyOne(ctx context.Context, clients *kube.Clients, o *manifest.Object, namespace string) error {
	mapping, err := clients.Mapping(ctx, o.GroupVersionKind())
	if err != nil {
		return err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
	}
	// An object that the test has read from the cluster has these, which an apply refuses.
	o.SetManagedFields(nil)
	o.SetResourceVersion("")
	client, err := clients.For(ctx, o)
	if err != nil {
		return err
	}
	if _, err := client.Apply(ctx, o.GetName(), &o.Unstructured, metav1.ApplyOptions{FieldManager: "apphosttest", Force: true}); err != nil {
		return err
	}
	if o.Is(manifest.CRD) {
		return clients.CRDServed(ctx, o.GetName())
	}
	return nil
}
