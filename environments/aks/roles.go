package aks

import (
	"context"
	"encoding/json"
)

// role is one of Azure's built-in roles.
type role struct{ name, id string }

// A registry honours one of these, by its role assignment mode, and ignores the other.
var (
	acrPull          = role{"AcrPull", "7f951dda-4ed3-4680-a7ca-43fe172d538d"}
	repositoryReader = role{"Container Registry Repository Reader", "b93aa761-3e63-49ed-ac28-beffa264f7ac"}
)

// pullRole reads the mode as a generic resource, since the registry SDK's version of the API does not have it.
func (p *plan) pullRole(ctx context.Context) role {
	if p.acr == nil {
		return acrPull
	}
	found, err := p.resources.GetByID(ctx, p.registryScope(), "2025-11-01", nil)
	if err != nil {
		p.req.Progress.Warnf("the role assignment mode of the registry %q could not be read (%s). If it has repository permissions, "+
			"give the nodes the role %s yourself", p.registry.name, errorCode(err), repositoryReader.name)
		return acrPull
	}
	var properties struct{ RoleAssignmentMode string }
	text, _ := json.Marshal(found.Properties)
	if json.Unmarshal(text, &properties) == nil && properties.RoleAssignmentMode == "AbacRepositoryPermissions" {
		return repositoryReader
	}
	return acrPull
}
