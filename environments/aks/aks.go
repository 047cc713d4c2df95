// Package aks provides Azure Kubernetes Service as an environment. It provisions
// what is missing after showing the plan and asking, or attaches to a cluster that
// exists. It looks for credentials only when a command connects to it.
//
// It has been tested against the Azure SDK's fake servers, and not against Azure itself.
package aks

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/operatorhost/operatorhost/environments"
)

// Option configures an AKS environment.
type Option func(*provider)

// AddEnvironment declares an AKS cluster, with a container registry for deploys.
func AddEnvironment(host environments.Host, name string, opts ...Option) *environments.Environment {
	p := &provider{}
	for _, opt := range opts {
		opt(p)
	}
	return host.AddEnvironment(name, p)
}

// located is a resource in a group.
type located struct{ name, group string }

type provider struct {
	subscription, location, group, cluster, nodeSize string
	nodeCount                                        int32
	// These are empty unless they exist already.
	forRun, forPublish, registry located
	identities                   []string

	credential    azcore.TokenCredential
	clientOptions arm.ClientOptions
	mistakes      []error
}

var (
	groupName    = regexp.MustCompile(`^[-\pL\pN_.()]{0,89}[-\pL\pN_()]$`)
	clusterName  = regexp.MustCompile(`^[a-zA-Z0-9]([-\w]{0,61}[a-zA-Z0-9])?$`)
	registryName = regexp.MustCompile(`^[a-zA-Z0-9]{5,50}$`)
	word         = regexp.MustCompile(`^[\w][-\w ]*$`)
)

func (p *provider) set(option string, field *string, value string, form *regexp.Regexp) {
	if !form.MatchString(value) {
		p.mistakes = append(p.mistakes, fmt.Errorf("aks.%s: Azure does not accept the name %q", option, value))
	} else if *field != "" && *field != value {
		p.mistakes = append(p.mistakes, fmt.Errorf("aks.%s: %q conflicts with the earlier %q", option, value, *field))
	}
	*field = value
}

// Validate reports options that are invalid or that conflict.
func (p *provider) Validate() error { return errors.Join(p.mistakes...) }

// WithSubscription sets the subscription's ID, in place of AZURE_SUBSCRIPTION_ID.
func WithSubscription(id string) Option {
	return func(p *provider) { p.set("WithSubscription", &p.subscription, id, word) }
}

// WithLocation sets the region of what is created, in place of AZURE_LOCATION.
func WithLocation(location string) Option {
	return func(p *provider) { p.set("WithLocation", &p.location, location, word) }
}

// WithResourceGroup sets the group of what is created, in place of AZURE_RESOURCE_GROUP.
func WithResourceGroup(name string) Option {
	return func(p *provider) { p.set("WithResourceGroup", &p.group, name, groupName) }
}

// WithClusterName names the cluster that is created.
func WithClusterName(name string) Option {
	return func(p *provider) { p.set("WithClusterName", &p.cluster, name, clusterName) }
}

// WithNodeSize sets the virtual machine size of a new cluster's nodes. The default is Standard_D2s_v5.
func WithNodeSize(size string) Option {
	return func(p *provider) { p.set("WithNodeSize", &p.nodeSize, size, word) }
}

// WithNodeCount sets the number of a new cluster's nodes. The default is 2.
func WithNodeCount(count int32) Option {
	return func(p *provider) {
		p.nodeCount = count
		if count < 1 || count > 1000 {
			p.mistakes = append(p.mistakes, fmt.Errorf("aks.WithNodeCount: %d is not between 1 and 1000", count))
		}
	}
}

func (p *provider) attach(option string, to *located, name, group string, form *regexp.Regexp) {
	p.set(option, &to.name, name, form)
	p.set(option, &to.group, group, groupName)
}

// RunAsExisting makes run attach to a cluster that exists. Deploy still provisions its own.
func RunAsExisting(cluster, group string) Option {
	return func(p *provider) { p.attach("RunAsExisting", &p.forRun, cluster, group, clusterName) }
}

// PublishAsExisting makes deploy attach to a cluster that exists. Run still provisions its own.
func PublishAsExisting(cluster, group string) Option {
	return func(p *provider) { p.attach("PublishAsExisting", &p.forPublish, cluster, group, clusterName) }
}

// AsExisting makes both run and deploy attach to a cluster that exists.
func AsExisting(cluster, group string) Option {
	return func(p *provider) {
		p.attach("AsExisting", &p.forRun, cluster, group, clusterName)
		p.attach("AsExisting", &p.forPublish, cluster, group, clusterName)
	}
}

// WithExistingRegistry pushes to a registry that exists, in any group of the subscription.
func WithExistingRegistry(registry, group string) Option {
	return func(p *provider) { p.attach("WithExistingRegistry", &p.registry, registry, group, registryName) }
}

// WithWorkloadIdentity gives a deployed operator a managed identity, federated with its ServiceAccount.
// The identity starts with no roles.
func WithWorkloadIdentity(operator string) Option {
	return func(p *provider) { p.identities = append(p.identities, operator) }
}

// WithCredential signs in with this credential instead of Azure's default chain.
func WithCredential(credential azcore.TokenCredential) Option {
	return func(p *provider) { p.credential = credential }
}

// WithClientOptions configures the Resource Manager clients: the cloud, retries and the transport.
func WithClientOptions(options arm.ClientOptions) Option {
	return func(p *provider) { p.clientOptions = options }
}
