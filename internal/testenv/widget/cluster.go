package widget

import (
	"context"
	"fmt"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

// In is a copy of the operator as one cluster sees it.
type In struct {
	*Project
	Client dynamic.Interface
}

// In looks at the operator's objects in a cluster.
func (p *Project) In(config *rest.Config) In {
	return In{Project: p, Client: dynamic.NewForConfigOrDie(config)}
}

// Widgets is the client for one version of the operator's kind, in its namespace.
func (in In) Widgets(version string) dynamic.ResourceInterface {
	return in.Client.Resource(schema.GroupVersionResource{Group: in.Group, Version: version, Resource: "widgets"}).Namespace(in.Namespace)
}

// CRD returns the operator's CRD, or nil.
func (in In) CRD() *unstructured.Unstructured {
	in.t.Helper()
	crd, err := in.Client.Resource(ownership.CRDs).Get(context.Background(), "widgets."+in.Group, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		in.t.Fatal(err)
	}
	return crd
}

// Apply applies the objects in one of the project's files as "kubectl apply --server-side" would.
func (in In) Apply(file string) {
	in.t.Helper()
	objects, err := manifest.Parse([]byte(in.Read(file)), filepath.Base(file))
	for _, o := range objects {
		if err != nil {
			break
		}
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		_, err = in.Client.Resource(resource).Namespace(o.GetNamespace()).
			Apply(context.Background(), o.GetName(), &o.Unstructured, metav1.ApplyOptions{FieldManager: "kubectl", Force: true})
	}
	if err != nil {
		in.t.Fatal(err)
	}
}

// Create makes a v1 Widget.
func (in In) Create(name string, size int64) (*unstructured.Unstructured, error) {
	return in.Widgets("v1").Create(context.Background(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": in.Group + "/v1", "kind": "Widget", "metadata": map[string]any{"name": name}, "spec": map[string]any{"size": size},
	}}, metav1.CreateOptions{})
}

// AwaitSeen waits until the operator has written "<edition>:<size>" to a Widget's status.
func (in In) AwaitSeen(name, want string) {
	in.t.Helper()
	testenv.Eventually(in.t, "the operator to reconcile "+name, func() error {
		w, err := in.Widgets("v1").Get(context.Background(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if seen, _, _ := unstructured.NestedString(w.Object, "status", "seen"); seen != want {
			return fmt.Errorf("status.seen is %q, want %q", seen, want)
		}
		return nil
	})
}
