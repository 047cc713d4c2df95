package aks_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	auth "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	authfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2/fake"
	acr "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry"
	acrfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry/fake"
	acs "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	acsfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6/fake"
	msi "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	msifake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi/fake"
	res "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	resfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3/fake"
)

// azure is a stand-in for a subscription, behind the SDK's fake servers. Its maps are by "group/name".
type azure struct {
	t                *testing.T
	kubeconfig       []byte
	loginServer      string
	servers          map[string]policy.Transporter
	mu               sync.Mutex
	groups           map[string]res.ResourceGroup
	clusters         map[string]acs.ManagedCluster
	registries       map[string]acr.Registry
	identities       map[string]msi.Identity
	federations      map[string]msi.FederatedIdentityCredential
	assignments      map[string]auth.RoleAssignment // by "scope/name"
	unregistered     map[string]bool
	assignmentMode   string
	calls, writes    []string
	faults           map[string][]fault // by call, used up in order
	unseenAssignment int                // how many listings still lack a new assignment
	interrupt        func()             // called in place of finishing a cluster
}

type fault struct {
	status int
	code   string
}

var messages = map[string]string{"BadRequest": "The VM size of Standard_D2s_v5 is not allowed in your subscription"}

// Do routes a call to its fake server, unless a fault is due.
func (a *azure) Do(req *http.Request) (*http.Response, error) {
	a.mu.Lock()
	call, _ := req.Context().Value(runtime.CtxAPINameKey{}).(string)
	a.calls = append(a.calls, call)
	if req.Method == http.MethodPut || req.Method == http.MethodDelete || req.Method == http.MethodPatch {
		a.writes = append(a.writes, call)
	}
	due := a.faults[call]
	a.faults[call] = due[min(1, len(due)):]
	a.mu.Unlock()
	if len(due) > 0 {
		body := fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, due[0].code, cmp.Or(messages[due[0].code], "as Azure puts it"))
		return &http.Response{StatusCode: due[0].status, Request: req, Header: http.Header{"Retry-After-Ms": {"1"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
	client, _, _ := strings.Cut(call, ".")
	return a.servers[client].Do(req)
}

func found[T, R any](all map[string]T, key string, wrap func(T) R) (resp azfake.Responder[R], fail azfake.ErrorResponder) {
	if value, ok := all[key]; ok {
		resp.SetResponse(http.StatusOK, wrap(value), nil)
	} else {
		fail.SetResponseError(http.StatusNotFound, "ResourceNotFound")
	}
	return resp, fail
}

// slowly is a long-running operation that has to be polled.
func slowly[R any](first int, result R) (resp azfake.PollerResponder[R], fail azfake.ErrorResponder) {
	resp.AddNonTerminalResponse(first, nil)
	resp.AddNonTerminalResponse(first, nil)
	resp.SetTerminalResponse(http.StatusOK, result, nil)
	return resp, fail
}

func (a *azure) expect(ok bool, what string) {
	if !ok {
		a.t.Errorf("Azure would refuse this request: it needs %s", what)
	}
}

func (a *azure) placed(group string, location *string) {
	_, exists := a.groups[group]
	a.expect(exists && location != nil && *location != "", "a group that exists, and a location")
}

func ready(c acs.ManagedCluster) acs.ManagedCluster {
	if c.Properties == nil {
		c.Properties = &acs.ManagedClusterProperties{}
	}
	c.Properties.ProvisioningState = new("Succeeded")
	c.Properties.IdentityProfile = map[string]*acs.UserAssignedIdentity{"kubeletidentity": {ObjectID: new("kubelet-id")}}
	if c.Properties.OidcIssuerProfile != nil {
		c.Properties.OidcIssuerProfile.IssuerURL = new("https://issuer.test/")
	}
	return c
}

func (a *azure) registry(r acr.Registry) acr.Registry {
	r.Properties = &acr.RegistryProperties{LoginServer: &a.loginServer, ProvisioningState: new(acr.ProvisioningStateSucceeded)}
	return r
}

func newAzure(t *testing.T, kubeconfig []byte, loginServer string) *azure {
	a := &azure{
		t: t, kubeconfig: kubeconfig, loginServer: loginServer, faults: map[string][]fault{},
		groups: map[string]res.ResourceGroup{}, clusters: map[string]acs.ManagedCluster{}, registries: map[string]acr.Registry{},
		identities: map[string]msi.Identity{}, federations: map[string]msi.FederatedIdentityCredential{}, assignments: map[string]auth.RoleAssignment{},
	}
	a.servers = map[string]policy.Transporter{
		"ManagedClustersClient": a.clusterServer(), "RegistriesClient": a.registryServer(), "RoleAssignmentsClient": a.assignmentServer(),
	}
	a.servers["ResourceGroupsClient"], a.servers["Client"] = a.groupServers()
	a.servers["UserAssignedIdentitiesClient"], a.servers["FederatedIdentityCredentialsClient"] = a.identityServers()
	a.unregistered = map[string]bool{}
	a.servers["ProvidersClient"], a.servers["TagsClient"] = a.providerServer(), a.tagServer()
	return a
}

type (
	ctx     = context.Context
	failure = azfake.ErrorResponder
)

func (a *azure) groupServers() (groups, resources policy.Transporter) {
	return resfake.NewResourceGroupsServerTransport(&resfake.ResourceGroupsServer{
			Get: func(_ ctx, name string, _ *res.ResourceGroupsClientGetOptions) (azfake.Responder[res.ResourceGroupsClientGetResponse], failure) {
				return found(a.groups, name, func(g res.ResourceGroup) res.ResourceGroupsClientGetResponse {
					return res.ResourceGroupsClientGetResponse{ResourceGroup: g}
				})
			},
			CreateOrUpdate: func(_ ctx, name string, g res.ResourceGroup, _ *res.ResourceGroupsClientCreateOrUpdateOptions) (resp azfake.Responder[res.ResourceGroupsClientCreateOrUpdateResponse], _ failure) {
				a.groups[name] = g
				a.placed(name, g.Location)
				resp.SetResponse(http.StatusCreated, res.ResourceGroupsClientCreateOrUpdateResponse{ResourceGroup: g}, nil)
				return resp, failure{}
			},
			BeginDelete: func(_ ctx, name string, _ *res.ResourceGroupsClientBeginDeleteOptions) (azfake.PollerResponder[res.ResourceGroupsClientDeleteResponse], failure) {
				a.expect(len(a.contents(name)) == 0, "an empty group, or it would delete more than was meant")
				delete(a.groups, name)
				return slowly(http.StatusAccepted, res.ResourceGroupsClientDeleteResponse{})
			},
		}), resfake.NewServerTransport(&resfake.Server{
			GetByID: func(_ ctx, _, _ string, _ *res.ClientGetByIDOptions) (resp azfake.Responder[res.ClientGetByIDResponse], _ failure) {
				registry := res.GenericResource{Properties: map[string]string{"roleAssignmentMode": a.assignmentMode}}
				resp.SetResponse(http.StatusOK, res.ClientGetByIDResponse{GenericResource: registry}, nil)
				return resp, failure{}
			},
			NewListByResourceGroupPager: func(group string, _ *res.ClientListByResourceGroupOptions) (resp azfake.PagerResponder[res.ClientListByResourceGroupResponse]) {
				resp.AddPage(http.StatusOK, res.ClientListByResourceGroupResponse{ResourceListResult: res.ResourceListResult{Value: a.contents(group)}}, nil)
				return resp
			},
		})
}

func (a *azure) providerServer() policy.Transporter {
	type (
		got        = res.ProvidersClientGetResponse
		registered = res.ProvidersClientRegisterResponse
	)
	return resfake.NewProvidersServerTransport(&resfake.ProvidersServer{
		Get: func(_ ctx, namespace string, _ *res.ProvidersClientGetOptions) (resp azfake.Responder[got], _ failure) {
			state := "Registered"
			if a.unregistered[namespace] {
				state = "NotRegistered"
			}
			resp.SetResponse(http.StatusOK, got{Provider: res.Provider{RegistrationState: &state}}, nil)
			return resp, failure{}
		},
		Register: func(_ ctx, namespace string, _ *res.ProvidersClientRegisterOptions) (resp azfake.Responder[registered], _ failure) {
			delete(a.unregistered, namespace)
			resp.SetResponse(http.StatusOK, registered{}, nil)
			return resp, failure{}
		},
	})
}

func (a *azure) tagServer() policy.Transporter {
	type updated = res.TagsClientUpdateAtScopeResponse
	return resfake.NewTagsServerTransport(&resfake.TagsServer{
		BeginUpdateAtScope: func(_ ctx, scope string, patch res.TagsPatchResource, _ *res.TagsClientBeginUpdateAtScopeOptions) (
			resp azfake.PollerResponder[updated], _ failure,
		) {
			a.expect(*patch.Operation == res.TagsPatchOperationMerge, "a merge, or it would lose tags")
			maps.Copy(a.clusters[strings.Split(scope, "/")[3]+"/"+path.Base(scope)].Tags, patch.Properties.Tags)
			resp.SetTerminalResponse(http.StatusOK, updated{}, nil)
			return resp, failure{}
		},
	})
}

func (a *azure) contents(group string) (all []*res.GenericResourceExpanded) {
	add := func(key, kind string, tags map[string]*string) {
		if path.Dir(key) == group {
			all = append(all, &res.GenericResourceExpanded{Name: new(path.Base(key)), Type: &kind, Tags: tags})
		}
	}
	for key, c := range a.clusters {
		add(key, "Microsoft.ContainerService/managedClusters", c.Tags)
	}
	for key, r := range a.registries {
		add(key, "Microsoft.ContainerRegistry/registries", r.Tags)
	}
	for key, i := range a.identities {
		add(key, "Microsoft.ManagedIdentity/userAssignedIdentities", i.Tags)
	}
	return all
}

func (a *azure) clusterServer() policy.Transporter {
	looks := 0
	return acsfake.NewManagedClustersServerTransport(&acsfake.ManagedClustersServer{
		Get: func(_ ctx, group, name string, _ *acs.ManagedClustersClientGetOptions) (azfake.Responder[acs.ManagedClustersClientGetResponse], failure) {
			return found(a.clusters, group+"/"+name, func(c acs.ManagedCluster) acs.ManagedClustersClientGetResponse {
				if *c.Properties.ProvisioningState == "Creating" {
					looks++
					if looks > 3 {
						c = ready(c)
					}
				}
				return acs.ManagedClustersClientGetResponse{ManagedCluster: c}
			})
		},
		BeginCreateOrUpdate: func(_ ctx, group, name string, c acs.ManagedCluster, options *acs.ManagedClustersClientBeginCreateOrUpdateOptions) (resp azfake.PollerResponder[acs.ManagedClustersClientCreateOrUpdateResponse], fail failure) {
			a.placed(group, c.Location)
			_, exists := a.clusters[group+"/"+name]
			a.expect(exists != (options != nil && options.IfNoneMatch != nil), "If-None-Match exactly when it creates")
			pool := c.Properties.AgentPoolProfiles[0]
			a.expect(c.Identity != nil && c.Properties.DNSPrefix != nil && *pool.Mode == acs.AgentPoolModeSystem && pool.VMSize != nil, "an identity, a DNS prefix and a system pool")
			a.clusters[group+"/"+name] = c
			if a.interrupt != nil {
				c.Properties.ProvisioningState = new("Creating")
				a.interrupt()
				fail.SetError(context.Canceled)
				return resp, fail
			}
			return slowly(http.StatusCreated, acs.ManagedClustersClientCreateOrUpdateResponse{ManagedCluster: ready(c)})
		},
		BeginDelete: func(_ ctx, group, name string, _ *acs.ManagedClustersClientBeginDeleteOptions) (azfake.PollerResponder[acs.ManagedClustersClientDeleteResponse], failure) {
			delete(a.clusters, group+"/"+name)
			return slowly(http.StatusAccepted, acs.ManagedClustersClientDeleteResponse{})
		},
		ListClusterUserCredentials: func(_ ctx, group, name string, _ *acs.ManagedClustersClientListClusterUserCredentialsOptions) (azfake.Responder[acs.ManagedClustersClientListClusterUserCredentialsResponse], failure) {
			return found(a.clusters, group+"/"+name, func(acs.ManagedCluster) (r acs.ManagedClustersClientListClusterUserCredentialsResponse) {
				r.Kubeconfigs = []*acs.CredentialResult{{Value: a.kubeconfig}}
				return r
			})
		},
	})
}

func (a *azure) registryServer() policy.Transporter {
	return acrfake.NewRegistriesServerTransport(&acrfake.RegistriesServer{
		Get: func(_ ctx, group, name string, _ *acr.RegistriesClientGetOptions) (azfake.Responder[acr.RegistriesClientGetResponse], failure) {
			return found(a.registries, group+"/"+name, func(r acr.Registry) acr.RegistriesClientGetResponse {
				return acr.RegistriesClientGetResponse{Registry: a.registry(r)}
			})
		},
		BeginCreate: func(_ ctx, group, name string, r acr.Registry, _ *acr.RegistriesClientBeginCreateOptions) (azfake.PollerResponder[acr.RegistriesClientCreateResponse], failure) {
			a.placed(group, r.Location)
			a.expect(r.SKU != nil && len(name) <= 50 && !strings.ContainsAny(name, "-_"), "a SKU and an alphanumeric name")
			a.registries[group+"/"+name] = r
			return slowly(http.StatusCreated, acr.RegistriesClientCreateResponse{Registry: a.registry(r)})
		},
		BeginDelete: func(_ ctx, group, name string, _ *acr.RegistriesClientBeginDeleteOptions) (azfake.PollerResponder[acr.RegistriesClientDeleteResponse], failure) {
			delete(a.registries, group+"/"+name)
			return slowly(http.StatusAccepted, acr.RegistriesClientDeleteResponse{})
		},
	})
}

func (a *azure) assignmentServer() policy.Transporter {
	return authfake.NewRoleAssignmentsServerTransport(&authfake.RoleAssignmentsServer{
		Get: func(_ ctx, scope, name string, _ *auth.RoleAssignmentsClientGetOptions) (azfake.Responder[auth.RoleAssignmentsClientGetResponse], failure) {
			return found(a.assignments, scope+"/"+name, func(auth.RoleAssignment) (r auth.RoleAssignmentsClientGetResponse) { return r })
		},
		Create: func(_ ctx, scope, name string, p auth.RoleAssignmentCreateParameters, _ *auth.RoleAssignmentsClientCreateOptions) (resp azfake.Responder[auth.RoleAssignmentsClientCreateResponse], _ failure) {
			a.expect(len(name) == 36 && *p.Properties.PrincipalID == "kubelet-id" && strings.Contains(scope, "/registries/"), "a GUID, the kubelet's identity and the registry as its scope")
			a.assignments[scope+"/"+name], a.unseenAssignment = auth.RoleAssignment{Properties: p.Properties}, 2
			resp.SetResponse(http.StatusCreated, auth.RoleAssignmentsClientCreateResponse{}, nil)
			return resp, failure{}
		},
		Delete: func(_ ctx, scope, name string, _ *auth.RoleAssignmentsClientDeleteOptions) (azfake.Responder[auth.RoleAssignmentsClientDeleteResponse], failure) {
			defer delete(a.assignments, scope+"/"+name)
			return found(a.assignments, scope+"/"+name, func(auth.RoleAssignment) (r auth.RoleAssignmentsClientDeleteResponse) { return r })
		},
		NewListForScopePager: func(scope string, _ *auth.RoleAssignmentsClientListForScopeOptions) (resp azfake.PagerResponder[auth.RoleAssignmentsClientListForScopeResponse]) {
			var page auth.RoleAssignmentsClientListForScopeResponse
			a.unseenAssignment--
			for key, assignment := range a.assignments {
				if path.Dir(key) == scope && a.unseenAssignment < 0 {
					page.Value = append(page.Value, &assignment)
				}
			}
			resp.AddPage(http.StatusOK, page, nil)
			return resp
		},
	})
}

func (a *azure) identityServers() (identities, federations policy.Transporter) {
	return msifake.NewUserAssignedIdentitiesServerTransport(&msifake.UserAssignedIdentitiesServer{
			Get: func(_ ctx, group, name string, _ *msi.UserAssignedIdentitiesClientGetOptions) (azfake.Responder[msi.UserAssignedIdentitiesClientGetResponse], failure) {
				return found(a.identities, group+"/"+name, func(i msi.Identity) msi.UserAssignedIdentitiesClientGetResponse {
					return msi.UserAssignedIdentitiesClientGetResponse{Identity: i}
				})
			},
			CreateOrUpdate: func(_ ctx, group, name string, i msi.Identity, _ *msi.UserAssignedIdentitiesClientCreateOrUpdateOptions) (resp azfake.Responder[msi.UserAssignedIdentitiesClientCreateOrUpdateResponse], _ failure) {
				a.placed(group, i.Location)
				i.Properties = &msi.UserAssignedIdentityProperties{ClientID: new("client-id")}
				a.identities[group+"/"+name] = i
				resp.SetResponse(http.StatusCreated, msi.UserAssignedIdentitiesClientCreateOrUpdateResponse{Identity: i}, nil)
				return resp, failure{}
			},
			Delete: func(_ ctx, group, name string, _ *msi.UserAssignedIdentitiesClientDeleteOptions) (azfake.Responder[msi.UserAssignedIdentitiesClientDeleteResponse], failure) {
				defer delete(a.identities, group+"/"+name)
				return found(a.identities, group+"/"+name, func(msi.Identity) (r msi.UserAssignedIdentitiesClientDeleteResponse) { return r })
			},
		}), msifake.NewFederatedIdentityCredentialsServerTransport(&msifake.FederatedIdentityCredentialsServer{
			Get: func(_ ctx, group, identity, _ string, _ *msi.FederatedIdentityCredentialsClientGetOptions) (azfake.Responder[msi.FederatedIdentityCredentialsClientGetResponse], failure) {
				return found(a.federations, group+"/"+identity, func(f msi.FederatedIdentityCredential) msi.FederatedIdentityCredentialsClientGetResponse {
					return msi.FederatedIdentityCredentialsClientGetResponse{FederatedIdentityCredential: f}
				})
			},
			CreateOrUpdate: func(_ ctx, group, identity, _ string, f msi.FederatedIdentityCredential, _ *msi.FederatedIdentityCredentialsClientCreateOrUpdateOptions) (resp azfake.Responder[msi.FederatedIdentityCredentialsClientCreateOrUpdateResponse], _ failure) {
				a.expect(*f.Properties.Issuer == "https://issuer.test/" && len(f.Properties.Audiences) == 1, "the cluster's issuer and one audience")
				a.federations[group+"/"+identity] = f
				resp.SetResponse(http.StatusCreated, msi.FederatedIdentityCredentialsClientCreateOrUpdateResponse{}, nil)
				return resp, failure{}
			},
		})
}

// wrote returns the writes since it was last called, without repeats.
func (a *azure) wrote() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	writes := strings.ReplaceAll(strings.Join(slices.Compact(a.writes), " "), "Client.", ".")
	a.writes = nil
	return writes
}
