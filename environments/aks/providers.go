package aks

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/environments"
)

const (
	clusterType  = "Microsoft.ContainerService/managedClusters"
	registryType = "Microsoft.ContainerRegistry/registries"
	identityType = "Microsoft.ManagedIdentity/userAssignedIdentities"
)

// needToCreate plans what must be there before a resource of a type: its provider's registration, and the group.
func (p *plan) needToCreate(ctx context.Context, resourceType string) error {
	if namespace := path.Dir(resourceType); !slices.Contains(p.namespaces, namespace) && p.req.Purpose != environments.ForExisting {
		p.namespaces = append(p.namespaces, namespace)
		if err := p.planRegistration(ctx, namespace); err != nil {
			return err
		}
	}
	return p.needHome(ctx)
}

func (p *plan) planRegistration(ctx context.Context, namespace string) error {
	registered, err := p.registered(ctx, namespace)
	// A user with rights in one group may not be able to tell. Creating then says so if the provider is missing.
	if registered || errorCode(err) == "AuthorizationFailed" {
		return nil
	}
	if err != nil {
		return explain("looking up the resource provider "+namespace, err)
	}
	// It comes first, so that nothing is billed if it is refused.
	p.steps = slices.Insert(p.steps, 0, step{
		what: fmt.Sprintf("Register the resource provider %s in the subscription", namespace),
		do:   func(ctx context.Context) error { return p.register(ctx, namespace) },
	})
	return nil
}

func (s *session) registered(ctx context.Context, namespace string) (bool, error) {
	found, err := s.providers.Get(ctx, namespace, nil)
	return ptr.Deref(found.RegistrationState, "") == "Registered", err
}

func (s *session) register(ctx context.Context, namespace string) error {
	_, err := s.providers.Register(ctx, namespace, nil)
	if errorCode(err) == "AuthorizationFailed" {
		return fmt.Errorf("that takes a role on the subscription: ask its owner to run \"az provider register --namespace %s\"", namespace)
	}
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, s.interval, propagationTime, true, func(ctx context.Context) (bool, error) {
		return s.registered(ctx, namespace)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it was not registered after %s: run the command again", propagationTime)
	}
	return err
}
