package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrTerminating is in the error for a namespace that is being deleted.
var ErrTerminating = errors.New("is being deleted")

// Namespace is what EnsureNamespace found or made.
type Namespace struct {
	// Object is nil if the user may not read it.
	Object  *corev1.Namespace
	Created bool
}

// EnsureNamespace creates a namespace that is missing, and never changes one that is there.
func (c *Clients) EnsureNamespace(ctx context.Context, name string, labels map[string]string) (Namespace, error) {
	namespaces := c.Typed.CoreV1().Namespaces()
	found, err := namespaces.Get(ctx, name, metav1.GetOptions{})
	switch {
	case err == nil && found.DeletionTimestamp != nil:
		return Namespace{}, fmt.Errorf("the namespace %q %w: wait until it has gone, or name another", name, ErrTerminating)
	case err == nil:
		return Namespace{Object: found}, nil
	case apierrors.IsForbidden(err):
		// Somebody confined to a namespace often may not read the object itself.
		return Namespace{}, nil
	case !apierrors.IsNotFound(err):
		return Namespace{}, fmt.Errorf("reading the namespace %q: %w", name, err)
	}
	wanted := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	created, err := namespaces.Create(ctx, wanted, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return c.EnsureNamespace(ctx, name, labels)
	}
	if err != nil {
		return Namespace{}, fmt.Errorf("creating the namespace %q: %w", name, err)
	}
	return Namespace{Object: created, Created: true}, nil
}

// AwaitNamespaceDeletion waits until a namespace that is being deleted has gone.
func (c *Clients) AwaitNamespaceDeletion(ctx context.Context, name string, timeout time.Duration) error {
	return Until(ctx, timeout, func(ctx context.Context) error {
		found, err := c.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err == nil && found.DeletionTimestamp != nil {
			return NotYet("namespace %s is still being deleted: see what holds it with kubectl describe namespace %[1]s", name)
		}
		return IgnoreNotFound(err)
	})
}
