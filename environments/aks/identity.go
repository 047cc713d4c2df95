package aks

import (
	"context"
	"fmt"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/environments"
)

func (p *plan) issuer() string {
	if provisioningState(p.managed) == "" {
		return ""
	}
	c := p.managed.Properties
	if c.OidcIssuerProfile == nil || c.SecurityProfile == nil || c.SecurityProfile.WorkloadIdentity == nil ||
		!ptr.Deref(c.SecurityProfile.WorkloadIdentity.Enabled, false) {
		return ""
	}
	return ptr.Deref(c.OidcIssuerProfile.IssuerURL, "")
}

func (p *plan) planIdentities(ctx context.Context) error {
	for _, operator := range slices.Compact(slices.Sorted(slices.Values(p.identities))) {
		i := slices.IndexFunc(p.req.Workloads, func(w environments.Workload) bool { return w.Name == operator })
		switch {
		case len(p.req.Workloads) == 0: // nothing is being deployed
			return nil
		case i < 0:
			return fmt.Errorf("aks.WithWorkloadIdentity: no operator named %q is published to this environment", operator)
		case p.settled() && p.issuer() == "":
			return fmt.Errorf("the %s does not have workload identity, and is not changed: "+
				"run \"az aks update -g %s -n %s --enable-oidc-issuer --enable-workload-identity\"",
				p.describeCluster(), p.cluster.group, p.cluster.name)
		}
		if err := p.planIdentity(ctx, p.req.Workloads[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) planIdentity(ctx context.Context, w environments.Workload) error {
	name := w.Name + "-" + p.owner
	remember := func(identity armmsi.Identity) {
		if identity.Properties != nil {
			p.clientIDs[w.Name] = ptr.Deref(identity.Properties.ClientID, "")
		}
	}
	found, err := p.principals.Get(ctx, p.home, name, nil)
	switch {
	case notFound(err):
		if err := p.needToCreate(ctx, identityType); err != nil {
			return err
		}
		p.add(func(ctx context.Context) error {
			created, err := p.principals.CreateOrUpdate(ctx, p.home, name, armmsi.Identity{Location: &p.location, Tags: p.tags()}, nil)
			remember(created.Identity)
			return err
		}, "Create the managed identity %q", name)
	case err != nil:
		return explain("looking up the managed identity "+name, err)
	case !p.ours(found.Tags):
		return fmt.Errorf("the managed identity %q was not made by this AppHost, so nothing is federated with it", name)
	case p.project.excludes(found.Tags):
		return p.anotherProjects(p.scope(p.home, identityType, name))
	}
	remember(found.Identity)

	const federation = "service-account"
	subject := fmt.Sprintf("system:serviceaccount:%s:%s", w.Namespace, w.ServiceAccount)
	if err == nil && p.settled() {
		trust, err := p.federations.Get(ctx, p.home, name, federation, nil)
		if err != nil && !notFound(err) {
			return explain("looking up the federation of "+name, err)
		}
		if has := trust.Properties; has != nil && ptr.Deref(has.Subject, "") == subject && ptr.Deref(has.Issuer, "") == p.issuer() {
			return nil
		}
	}
	p.add(func(ctx context.Context) error {
		_, err := p.federations.CreateOrUpdate(ctx, p.home, name, federation, armmsi.FederatedIdentityCredential{
			Properties: &armmsi.FederatedIdentityCredentialProperties{
				Issuer: new(p.issuer()), Subject: &subject, Audiences: []*string{new("api://AzureADTokenExchange")},
			},
		}, nil)
		return err
	}, "Federate %q with the ServiceAccount %s/%s", name, w.Namespace, w.ServiceAccount)
	return nil
}

func (p *plan) workloadIdentities() map[string]environments.Identity {
	all := map[string]environments.Identity{}
	for operator, id := range p.clientIDs {
		all[operator] = environments.Identity{
			ServiceAccountAnnotations: map[string]string{"azure.workload.identity/client-id": id},
			PodLabels:                 map[string]string{"azure.workload.identity/use": "true"},
		}
	}
	return all
}
