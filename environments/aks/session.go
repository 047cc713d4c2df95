package aks

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/operatorhost/operatorhost/environments"
	"github.com/operatorhost/operatorhost/internal/gobuild"
)

// ownerTag marks what an AppHost created. It and the default names are stored formats.
const ownerTag = "operatorhost-owner-v1"

// session is one command's dealings with Azure.
type session struct {
	*provider
	req        environments.Request
	owner      string
	project    project
	credential azcore.TokenCredential
	interval   time.Duration

	subscription, location string
	// home is the group of what is created.
	home                              string
	cluster, registry                 located
	clusterAttached, registryAttached bool

	groups      *armresources.ResourceGroupsClient
	resources   *armresources.Client
	providers   *armresources.ProvidersClient
	tagger      *armresources.TagsClient
	clusters    *armcontainerservice.ManagedClustersClient
	registries  *armcontainerregistry.RegistriesClient
	assignments *armauthorization.RoleAssignmentsClient
	principals  *armmsi.UserAssignedIdentitiesClient
	federations *armmsi.FederatedIdentityCredentialsClient
}

func hash(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(strings.Join(parts, "\n")))))
}

// ownerOf is the same in every clone of an AppHost, so that colleagues and CI reach one cluster.
func ownerOf(req environments.Request) string {
	identity := req.AppID
	if root := gobuild.ModuleRoot(req.Dir); root != "" {
		inside, _ := filepath.Rel(root, req.Dir)
		identity = gobuild.ModulePath(root) + "/" + filepath.ToSlash(inside)
	}
	return hash(identity, req.Name)[:10]
}

func (p *provider) open(req environments.Request) (*session, error) {
	s := &session{
		provider: p, req: req, owner: ownerOf(req), project: projectOf(req),
		interval:     cmp.Or(max(p.clientOptions.Retry.RetryDelay, 0), 5*time.Second),
		subscription: cmp.Or(p.subscription, os.Getenv("AZURE_SUBSCRIPTION_ID"), os.Getenv("Azure__SubscriptionId")),
		location:     cmp.Or(p.location, os.Getenv("AZURE_LOCATION"), os.Getenv("AZURE_DEFAULTS_LOCATION"), os.Getenv("Azure__Location")),
		cluster:      p.forRun, registry: p.registry,
	}
	if req.DeployTarget {
		s.cluster = p.forPublish
	}
	if s.subscription == "" {
		return nil, errors.New("no Azure subscription is named: set AZURE_SUBSCRIPTION_ID, or use aks.WithSubscription")
	}
	// Short, as Azure builds the nodes' group name of both, and allows it 80 characters.
	name := strings.TrimRight(req.Name[:min(len(req.Name), 12)], "-") + "-" + s.owner
	s.home = cmp.Or(p.group, os.Getenv("AZURE_RESOURCE_GROUP"), os.Getenv("AZURE_DEFAULTS_GROUP"), os.Getenv("Azure__ResourceGroup"), s.cluster.group, name)
	s.clusterAttached = s.cluster.name != ""
	if !s.clusterAttached {
		s.cluster = located{name: cmp.Or(p.cluster, name), group: s.home}
	}
	s.registryAttached = s.registry.name != ""
	if !s.registryAttached {
		// A registry's name is unique across all of Azure.
		s.registry = located{name: "apphost" + hash(s.subscription, s.home, s.owner)[:16], group: s.home}
	}

	credential := p.credential
	if credential == nil {
		chain, err := azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: p.clientOptions.ClientOptions})
		if err != nil {
			return nil, explain("signing in", signInError{err})
		}
		credential = chain
	}
	s.credential = signIn{credential}

	options := p.clientOptions
	// Left on, the SDK would register providers in the subscription, even on a dry run.
	options.DisableRPRegistration = true
	var errs [9]error
	s.groups, errs[0] = armresources.NewResourceGroupsClient(s.subscription, s.credential, &options)
	s.resources, errs[1] = armresources.NewClient(s.subscription, s.credential, &options)
	s.clusters, errs[2] = armcontainerservice.NewManagedClustersClient(s.subscription, s.credential, &options)
	s.registries, errs[3] = armcontainerregistry.NewRegistriesClient(s.subscription, s.credential, &options)
	s.assignments, errs[4] = armauthorization.NewRoleAssignmentsClient(s.subscription, s.credential, &options)
	s.principals, errs[5] = armmsi.NewUserAssignedIdentitiesClient(s.subscription, s.credential, &options)
	s.federations, errs[6] = armmsi.NewFederatedIdentityCredentialsClient(s.subscription, s.credential, &options)
	s.providers, errs[7] = armresources.NewProvidersClient(s.subscription, s.credential, &options)
	s.tagger, errs[8] = armresources.NewTagsClient(s.subscription, s.credential, &options)
	return s, errors.Join(errs[:]...)
}

func (s *session) tags() map[string]*string {
	tags := map[string]*string{ownerTag: &s.owner}
	if len(s.project) > 0 {
		tags[projectTag] = new(s.project.String())
	}
	return tags
}

// ours goes by the owner alone. Whoever acts on the answer also asks whether the project excludes the tags.
func (s *session) ours(tags map[string]*string) bool {
	return tags[ownerTag] != nil && *tags[ownerTag] == s.owner
}

func (s *session) describeCluster() string {
	return fmt.Sprintf("AKS cluster %q in the group %q", s.cluster.name, s.cluster.group)
}
