// Package edits makes the changes that an author asks for in the dashboard: it applies a sample,
// edits or deletes a custom resource, and has one reconciled. It refuses all of them in a cluster that is not local.
package edits

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/operatorhost/operatorhost/internal/backup"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/objects"
)

const (
	fieldManager = "apphost-dashboard"
	// reconcileAnnotation changes so that the operator gets an event.
	reconcileAnnotation = "operatorhost.dev/reconcile-requested"
)

// Editor changes the objects of one operator, with the run's own credentials.
type Editor struct {
	Cluster *cluster.Cluster
	Spec    *model.Operator
	// Namespace is the operator's, where a sample goes unless it names another.
	Namespace string
	// Kinds has the name of each of the operator's CRDs.
	Kinds map[schema.GroupKind]string
	// Seeds have their placeholders replaced.
	Seeds []*manifest.Object
	// KeepSamples leaves what is applied in the cluster when the run ends.
	KeepSamples bool
}

// Target is a custom resource as it was just read.
type Target struct {
	*unstructured.Unstructured
	Resource schema.GroupVersionResource
}

func (t Target) String() string {
	return t.GetKind() + " " + kube.InstanceOf(t.GetKind(), t).Path()
}

// Allowed returns why nothing may be changed, or nil.
func (e *Editor) Allowed() error {
	if !e.Cluster.Local {
		return fmt.Errorf("the dashboard changes nothing in %s, which is not a local cluster: use kubectl", e.Cluster.Description)
	}
	return nil
}

func (e *Editor) client(t Target) dynamic.ResourceInterface {
	return e.Cluster.Clients.Dynamic.Resource(t.Resource).Namespace(t.GetNamespace())
}

// Reconcile changes an annotation, which is all that can be done from outside an operator. Many controllers
// heed only changes of their objects' specs, and any change of a child, so the first child gets the annotation too.
func (e *Editor) Reconcile(ctx context.Context, t Target, children []objects.Node) (result string, err error) {
	if err := e.Allowed(); err != nil {
		return "", err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, reconcileAnnotation, time.Now().Format(time.RFC3339Nano))
	annotate := func(resource schema.GroupVersionResource, namespace, name string) error {
		client := e.Cluster.Clients.Metadata.Resource(resource).Namespace(namespace)
		_, err := client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
		return err
	}
	if err := annotate(t.Resource, t.GetNamespace(), t.GetName()); err != nil {
		return "", fmt.Errorf("annotating %s: %w", t, err)
	}
	annotated := t.String()
	if len(children) > 0 && annotate(children[0].Resource, children[0].Namespace, children[0].Name) == nil {
		annotated += fmt.Sprintf(" and its %s %s", children[0].Kind, children[0].Name)
	}
	return fmt.Sprintf("Annotated %s. If the controller ignores that, restart the operator, which reconciles everything.", annotated), nil
}

// Unsaved warns of what deleting an object would take along, and no file can hold.
func (e *Editor) Unsaved(ctx context.Context, t Target) []string {
	return backup.Unsaved(ctx, e.Cluster.Clients, []kube.Instance{kube.InstanceOf(t.GetKind(), t)})
}

// Delete saves an object and the data that it owns, and then deletes it. Its finalizers are left to the operator.
func (e *Editor) Delete(ctx context.Context, t Target) (result string, err error) {
	if err := e.Allowed(); err != nil {
		return "", err
	}
	crd, err := e.Cluster.Clients.CRDs.Get(ctx, t.Resource.GroupResource().String(), metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("%s is not deleted, since its CRD cannot be read: %w", t, err)
	}
	deletion := e.Cluster.Saved.NewDeletion(backup.Dashboard)
	saved, err := deletion.SaveInstance(ctx, crd, t.Unstructured)
	if err = errors.Join(err, deletion.Close()); err != nil {
		return "", err
	}
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(t.GetUID()))}
	if err := e.client(t).Delete(ctx, t.GetName(), options); err != nil {
		return "", fmt.Errorf("deleting %s: %w", t, err)
	}
	return fmt.Sprintf("Deleting %s deletes %s:\n%s\n%s", t, backup.Count(saved.Total, "object"), &saved, deletion.Advice()), nil
}
