package aks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	acr "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry"
	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/environments"
)

// propagationTime is how long Azure says that a new identity or assignment may take to be seen.
const propagationTime = 10 * time.Minute

func (p *plan) planRegistry(ctx context.Context) error {
	described := fmt.Sprintf("container registry %q in the group %q", p.registry.name, p.registry.group)
	found, err := p.registries.Get(ctx, p.registry.group, p.registry.name, nil)
	switch {
	case notFound(err) && p.registryAttached:
		return fmt.Errorf("there is no %s: check the names with \"az acr list\"", described)
	case err != nil && !notFound(err):
		return explain("looking up the "+described, err)
	case err == nil && !p.registryAttached && !p.ours(found.Tags):
		return fmt.Errorf("the %s was not made by this AppHost: use it with aks.WithExistingRegistry", described)
	case err == nil && !p.registryAttached && p.project.excludes(found.Tags):
		return p.anotherProjects(p.registryScope())
	case err == nil && (p.registryAttached || (found.Properties != nil && ptr.Deref(found.Properties.ProvisioningState, "") == acr.ProvisioningStateSucceeded)):
		p.acr = &found.Registry
		return nil
	}
	if err := p.needToCreate(ctx, registryType); err != nil {
		return err
	}
	p.add(func(ctx context.Context) error {
		poller, err := p.registries.BeginCreate(ctx, p.registry.group, p.registry.name, acr.Registry{
			Location: &p.location, Tags: p.tags(), SKU: &acr.SKU{Name: new(acr.SKUNameBasic)},
			Properties: &acr.RegistryProperties{AdminUserEnabled: new(false)},
		}, nil)
		result, err := finish(ctx, p.session, poller, err)
		p.acr = &result.Registry
		return err
	}, "Create the Basic %s", described)
	return nil
}

func (s *session) registryScope() string {
	return s.scope(s.registry.group, registryType, s.registry.name)
}

// assignmentName is derived, so that a repeated request is the same assignment.
func (s *session) assignmentName(principal string, granted role) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(hash(s.registryScope(), principal, granted.id, s.owner))).String()
}

// mayPull also counts an assignment that somebody else made, as "az aks update --attach-acr" does.
func (p *plan) mayPull(ctx context.Context) (bool, error) {
	principal := p.kubeletIdentity()
	pages := p.assignments.NewListForScopePager(p.registryScope(), &armauthorization.RoleAssignmentsClientListForScopeOptions{Filter: new("atScope()")})
	for pages.More() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return false, err
		}
		for _, a := range page.Value {
			if a.Properties != nil && ptr.Deref(a.Properties.PrincipalID, "") == principal &&
				strings.HasSuffix(ptr.Deref(a.Properties.RoleDefinitionID, ""), p.pull.id) {
				return true, nil
			}
		}
	}
	return false, nil
}

func (p *plan) planPull(ctx context.Context) error {
	if p.settled() && p.kubeletIdentity() == "" {
		p.req.Progress.Warnf("the %s has no kubelet identity, so make sure yourself that its service principal may pull from %s",
			p.describeCluster(), p.registry.name)
		return nil
	}
	p.pull = p.pullRole(ctx)
	if p.settled() && p.acr != nil {
		if granted, err := p.mayPull(ctx); granted || err != nil {
			return explain("listing the registry's role assignments", err)
		}
	}
	p.add(p.grantPull, "Give the cluster's nodes %s on the registry %q", p.pull.name, p.registry.name)
	return nil
}

func (p *plan) grantPull(ctx context.Context) error {
	principal := p.kubeletIdentity()
	assignment := armauthorization.RoleAssignmentCreateParameters{Properties: &armauthorization.RoleAssignmentProperties{
		PrincipalID: &principal, PrincipalType: new(armauthorization.PrincipalTypeServicePrincipal),
		RoleDefinitionID: new("/subscriptions/" + p.subscription + "/providers/Microsoft.Authorization/roleDefinitions/" + p.pull.id),
	}}
	created := false
	err := wait.PollUntilContextTimeout(ctx, p.interval, propagationTime, true, func(ctx context.Context) (bool, error) {
		if !created {
			_, err := p.assignments.Create(ctx, p.registryScope(), p.assignmentName(principal, p.pull), assignment, nil)
			if code := errorCode(err); code == "PrincipalNotFound" {
				return false, nil
			} else if err != nil && code != "RoleAssignmentExists" {
				return false, err
			}
			created = true
		}
		return p.mayPull(ctx)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it had not propagated after %s: run the command again", propagationTime)
	}
	return err
}

func (p *plan) imageRegistry() *environments.Registry {
	host := strings.ToLower(p.registry.name) + ".azurecr.io"
	if p.acr != nil && p.acr.Properties != nil {
		host = ptr.Deref(p.acr.Properties.LoginServer, host)
	}
	return &environments.Registry{Prefix: host, Credentials: func(ctx context.Context) (environments.RegistryCredentials, error) {
		token, err := p.registryToken(ctx, host)
		// The registry takes this name to mean that the password is one of its refresh tokens.
		return environments.RegistryCredentials{Username: uuid.Nil.String(), Password: token}, explain("signing in to "+host, err)
	}}
}

func (s *session) registryToken(ctx context.Context, host string) (string, error) {
	entra, err := s.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://containerregistry.azure.net/.default"}})
	if err != nil {
		return "", err
	}
	address := url.URL{Scheme: "https", Host: host, Path: "/oauth2/exchange"}
	if net.ParseIP(address.Hostname()).IsLoopback() {
		address.Scheme = "http"
	}
	form := url.Values{"grant_type": {"access_token"}, "service": {host}, "access_token": {entra.Token}}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	var answer struct {
		RefreshToken string `json:"refresh_token"`
	}
	if json.NewDecoder(resp.Body).Decode(&answer) != nil || answer.RefreshToken == "" {
		return "", fmt.Errorf("it answered %s: ask for the role AcrPush on the registry, "+
			"or Container Registry Repository Writer if it has repository permissions", resp.Status)
	}
	return answer.RefreshToken, nil
}
