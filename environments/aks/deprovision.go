package aks

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/environments"
)

// Deprovision implements environments.Provisioner. Only what carries this AppHost's tag goes.
func (p *provider) Deprovision(ctx context.Context, req environments.Request) ([]string, error) {
	s, err := p.open(req)
	if err != nil {
		return nil, err
	}
	removal := &plan{session: s}
	if err := removal.planRevocation(ctx); err != nil {
		return nil, explain("looking for the AcrPull assignment", err)
	}
	if err := removal.planRemoval(ctx); err != nil && !notFound(err) {
		return nil, explain("looking through the resource group "+s.home, err)
	}
	if err := s.carryOut(ctx, removal.steps, "Delete these, and all that they hold, for good?"); err != nil {
		return nil, err
	}
	return descriptions(removal.steps), nil
}

// planRevocation finds our assignment, which has no tags, by its derived name. On a registry of ours it goes with that.
func (p *plan) planRevocation(ctx context.Context) error {
	if !p.registryAttached {
		return nil
	}
	found, err := p.clusters.Get(ctx, p.cluster.group, p.cluster.name, nil)
	if notFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	p.managed = &found.ManagedCluster
	for _, granted := range []role{acrPull, repositoryReader} {
		name := p.assignmentName(p.kubeletIdentity(), granted)
		if _, err := p.assignments.Get(ctx, p.registryScope(), name, nil); notFound(err) {
			continue
		} else if err != nil {
			return err
		}
		p.add(func(ctx context.Context) error {
			_, err := p.assignments.Delete(ctx, p.registryScope(), name, nil)
			return err
		}, "Remove the nodes' %s on the registry %q", granted.name, p.registry.name)
	}
	return nil
}

// checkProject refuses a resource with our owner's tag that is another project's, and a cluster that may be.
func (s *session) checkProject(kind, name string, tags map[string]*string) error {
	scope := s.scope(s.home, kind, name)
	if s.project.excludes(tags) {
		return s.anotherProjects(scope)
	}
	if strings.EqualFold(kind, clusterType) && s.unproven(tags) {
		return fmt.Errorf("the cluster %q does not say which project it belongs to, and another project's AppHost may have this one's "+
			"module name, so nothing was deleted. If it is this project's, run: %s", name, s.tagCommand(scope))
	}
	return nil
}

// contents returns the steps that delete what is ours in the group, and the names of the rest.
func (s *session) contents(ctx context.Context) (steps []step, others []string, err error) {
	for pages := s.resources.NewListByResourceGroupPager(s.home, nil); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, nil, err
		}
		for _, resource := range page.Value {
			name, kind := ptr.Deref(resource.Name, ""), ptr.Deref(resource.Type, "")
			if remove := s.remover(strings.ToLower(kind), name); remove != nil && s.ours(resource.Tags) {
				if err := s.checkProject(kind, name, resource.Tags); err != nil {
					return nil, nil, err
				}
				steps = append(steps, step{what: fmt.Sprintf("Delete %s %q", kind, name), do: remove})
			} else {
				others = append(others, name)
			}
		}
	}
	return steps, others, nil
}

func (s *session) remover(kind, name string) func(context.Context) error {
	// What the AppHost now calls existing is not ours to delete, whoever made it.
	is := func(attached located) bool {
		return strings.EqualFold(attached.name, name) && strings.EqualFold(attached.group, s.home)
	}
	switch {
	case kind == "microsoft.containerservice/managedclusters" && !is(s.forRun) && !is(s.forPublish):
		return func(ctx context.Context) error {
			poller, err := s.clusters.BeginDelete(ctx, s.home, name, nil)
			_, err = finish(ctx, s, poller, err)
			return err
		}
	case kind == "microsoft.containerregistry/registries" && !is(s.provider.registry):
		return func(ctx context.Context) error {
			poller, err := s.registries.BeginDelete(ctx, s.home, name, nil)
			_, err = finish(ctx, s, poller, err)
			return err
		}
	case kind == "microsoft.managedidentity/userassignedidentities":
		return func(ctx context.Context) error {
			_, err := s.principals.Delete(ctx, s.home, name, nil)
			return err
		}
	}
	return nil
}

func (p *plan) planRemoval(ctx context.Context) error {
	group, err := p.groups.Get(ctx, p.home, nil)
	if err != nil {
		return err
	}
	steps, others, err := p.contents(ctx)
	p.steps = append(p.steps, steps...)
	if err != nil || !p.ours(group.Tags) || p.project.excludes(group.Tags) {
		return err
	}
	if len(others) > 0 {
		p.req.Progress.Infof("The resource group %q stays, as it also holds %s", p.home, strings.Join(others, ", "))
		return nil
	}
	p.add(func(ctx context.Context) error {
		// Deleting a group takes all that is in it, and the steps before this one took minutes.
		if _, others, err := p.contents(ctx); err != nil {
			return err
		} else if len(others) > 0 {
			return fmt.Errorf("it now also holds %s, so it stays", strings.Join(others, ", "))
		}
		poller, err := p.groups.BeginDelete(ctx, p.home, nil)
		_, err = finish(ctx, p.session, poller, err)
		return err
	}, "Delete the resource group %q", p.home)
	return nil
}
