package aks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/environments"
)

// step is one change in Azure.
type step struct {
	what string
	do   func(context.Context) error
}

// plan is what exists, and the steps that would complete it. The steps fill in what they create.
// Nothing is remembered between commands, so one that was interrupted simply finds fewer steps.
type plan struct {
	*session
	steps []step
	// Each is nil until it exists.
	managed *armcontainerservice.ManagedCluster
	acr     *armcontainerregistry.Registry
	// clientIDs is by operator.
	clientIDs map[string]string
	homeKnown bool
	// namespaces are the resource providers that have been looked up.
	namespaces []string
	// pull is the role that lets the nodes pull from the registry.
	pull role
}

func (p *plan) add(do func(context.Context) error, format string, args ...any) {
	p.steps = append(p.steps, step{what: fmt.Sprintf(format, args...), do: do})
}

// survey only reads.
func (s *session) survey(ctx context.Context) (*plan, error) {
	p := &plan{session: s, clientIDs: map[string]string{}}
	parts := []func(context.Context) error{p.planCluster}
	if s.req.DeployTarget {
		parts = append(parts, p.planRegistry, p.planPull, p.planIdentities)
	}
	for _, part := range parts {
		if err := part(ctx); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func descriptions(steps []step) []string {
	var all []string
	for _, s := range steps {
		all = append(all, s.what)
	}
	return all
}

// carryOut shows the steps, asks, and takes them.
func (s *session) carryOut(ctx context.Context, steps []step, question string) error {
	if len(steps) == 0 {
		return nil
	}
	s.req.Progress.Infof("In the Azure subscription %s:\n  %s", s.subscription, strings.Join(descriptions(steps), "\n  "))
	if s.req.Confirm == nil {
		return errors.New("nothing was changed, as there is nobody to ask")
	}
	if err := s.req.Confirm(question); err != nil {
		return err
	}
	for _, next := range steps {
		if err := s.req.Progress.Step("%s", next.what).Done(next.do(ctx)); err != nil {
			return explain(next.what, err)
		}
	}
	return nil
}

// finish waits for a long-running operation that has just begun.
func finish[T any](ctx context.Context, s *session, poller *runtime.Poller[T], err error) (result T, _ error) {
	if err != nil {
		return result, err
	}
	return poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: s.interval})
}

// needHome plans the group, the first time that something is to be created in it.
func (p *plan) needHome(ctx context.Context) error {
	if p.homeKnown {
		return nil
	}
	p.homeKnown = true
	found, err := p.groups.Get(ctx, p.home, nil)
	if err != nil && !notFound(err) {
		return explain("looking up the resource group "+p.home, err)
	}
	p.location = cmp.Or(p.location, ptr.Deref(found.Location, ""))
	if err == nil {
		return nil
	}
	if p.location == "" && p.req.Purpose != environments.ForExisting {
		return errors.New("no Azure region is named: set AZURE_LOCATION, or use aks.WithLocation")
	}
	p.add(func(ctx context.Context) error {
		_, err := p.groups.CreateOrUpdate(ctx, p.home, armresources.ResourceGroup{Location: &p.location, Tags: p.tags()}, nil)
		return err
	}, "Create the resource group %q in %s", p.home, p.location)
	return nil
}
