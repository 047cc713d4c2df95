package main

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

// bootstrap creates the namespaces, roles and priority classes that every
// cluster has. The server is not ready until it returns.
func bootstrap(hook server.PostStartHookContext) error {
	client, err := kubernetes.NewForConfig(hook.LoopbackClientConfig)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease} {
		create(hook, &group, client.CoreV1().Namespaces(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	group.SetLimit(16)
	rbac := client.RbacV1()
	for _, role := range slices.Concat(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()) {
		create(hook, &group, rbac.ClusterRoles(), &role)
	}
	for _, binding := range slices.Concat(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()) {
		create(hook, &group, rbac.ClusterRoleBindings(), &binding)
	}
	for namespace, roles := range bootstrappolicy.NamespaceRoles() {
		for _, role := range roles {
			create(hook, &group, rbac.Roles(namespace), &role)
		}
	}
	for namespace, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		for _, binding := range bindings {
			create(hook, &group, rbac.RoleBindings(namespace), &binding)
		}
	}
	for _, class := range schedulingv1.SystemPriorityClasses() {
		create(hook, &group, client.SchedulingV1().PriorityClasses(), class)
	}
	return group.Wait()
}

type creator[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Get(context.Context, string, metav1.GetOptions) (T, error)
}

func create[T metav1.Object](ctx context.Context, group *errgroup.Group, client creator[T], object T) {
	group.Go(func() error {
		_, err := client.Create(ctx, object, metav1.CreateOptions{})
		// An envtest suite may have turned the object's API off.
		if err == nil || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
			return nil
		}
		// In data that was kept, a webhook whose server is gone refuses even what already exists.
		if _, missing := client.Get(ctx, object.GetName(), metav1.GetOptions{}); missing == nil {
			return nil
		}
		return fmt.Errorf("creating %T %s: %w", object, object.GetName(), err)
	})
}
