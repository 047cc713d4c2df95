package aks

import (
	"cmp"
	"context"
	"fmt"

	acs "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
)

func provisioningState(c *acs.ManagedCluster) string {
	if c == nil || c.Properties == nil {
		return ""
	}
	return ptr.Deref(c.Properties.ProvisioningState, "")
}

func (p *plan) planCluster(ctx context.Context) error {
	found, err := p.clusters.Get(ctx, p.cluster.group, p.cluster.name, nil)
	switch {
	case notFound(err) && p.clusterAttached:
		return fmt.Errorf("there is no %s: check the names with \"az aks list\"", p.describeCluster())
	case notFound(err):
		return p.planNewCluster(ctx)
	case err != nil:
		return explain("looking up the "+p.describeCluster(), err)
	case !p.clusterAttached && !p.ours(found.Tags):
		return fmt.Errorf("the %s was not made by this AppHost, and is left alone: "+
			"attach to it with aks.AsExisting, or choose another aks.WithClusterName", p.describeCluster())
	case !p.clusterAttached && p.project.excludes(found.Tags):
		return p.anotherProjects(p.scope(p.cluster.group, clusterType, p.cluster.name))
	}
	p.managed = &found.ManagedCluster
	p.location = cmp.Or(p.location, ptr.Deref(found.Location, ""))
	switch state := provisioningState(p.managed); {
	case state == "" || state == "Deleting":
		return fmt.Errorf("the %s is being deleted: wait until it has gone", p.describeCluster())
	case found.Properties.PowerState != nil && ptr.Deref(found.Properties.PowerState.Code, "") == acs.CodeStopped:
		return fmt.Errorf("the %s is stopped: start it with \"az aks start -g %s -n %s\"", p.describeCluster(), p.cluster.group, p.cluster.name)
	case state == "Creating":
		p.add(p.awaitCluster, "Wait for the %s, which is being created", p.describeCluster())
	case (state == "Failed" || state == "Canceled") && !p.clusterAttached:
		// Sending a cluster back as it is makes Azure try again, and changes no setting.
		p.add(func(ctx context.Context) error {
			return p.putCluster(ctx, found.ManagedCluster, &acs.ManagedClustersClientBeginCreateOrUpdateOptions{IfMatch: found.ETag})
		}, "Retry the %s, whose last operation failed", p.describeCluster())
	}
	return nil
}

func (p *plan) planNewCluster(ctx context.Context) error {
	if err := p.needToCreate(ctx, clusterType); err != nil {
		return err
	}
	size, count := cmp.Or(p.nodeSize, "Standard_D2s_v5"), cmp.Or(p.nodeCount, 2)
	cluster := acs.ManagedCluster{
		Location: &p.location, Tags: p.tags(),
		Identity: &acs.ManagedClusterIdentity{Type: new(acs.ResourceIdentityTypeSystemAssigned)},
		Properties: &acs.ManagedClusterProperties{
			DNSPrefix: new("apphost-" + p.owner), EnableRBAC: new(true),
			OidcIssuerProfile: &acs.ManagedClusterOIDCIssuerProfile{Enabled: new(true)},
			SecurityProfile:   &acs.ManagedClusterSecurityProfile{WorkloadIdentity: &acs.ManagedClusterSecurityProfileWorkloadIdentity{Enabled: new(true)}},
			AgentPoolProfiles: []*acs.ManagedClusterAgentPoolProfile{{
				Name: new("system"), Mode: new(acs.AgentPoolModeSystem), OSType: new(acs.OSTypeLinux),
				Type: new(acs.AgentPoolTypeVirtualMachineScaleSets), VMSize: &size, Count: &count,
			}},
		},
	}
	// Azure's own name for the nodes' group is made of these, and it refuses one of more than 80 characters.
	if len("MC_"+p.cluster.group+"_"+p.cluster.name+"_"+p.location) > 80 {
		cluster.Properties.NodeResourceGroup = new("MC_" + p.cluster.name + "_" + hash(p.cluster.group)[:10])
	}
	p.add(func(ctx context.Context) error {
		// Creating is a full PUT, which would replace a cluster made since the plan was shown.
		return p.putCluster(ctx, cluster, &acs.ManagedClustersClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
	}, "Create the %s, with %d %s node(s) in %s", p.describeCluster(), count, size, p.location)
	return nil
}

func (p *plan) putCluster(ctx context.Context, cluster acs.ManagedCluster, options *acs.ManagedClustersClientBeginCreateOrUpdateOptions) error {
	poller, err := p.clusters.BeginCreateOrUpdate(ctx, p.cluster.group, p.cluster.name, cluster, options)
	result, err := finish(ctx, p.session, poller, err)
	p.managed = &result.ManagedCluster
	return err
}

func (p *plan) awaitCluster(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, p.interval, true, func(ctx context.Context) (bool, error) {
		found, err := p.clusters.Get(ctx, p.cluster.group, p.cluster.name, nil)
		p.managed = &found.ManagedCluster
		return provisioningState(p.managed) != "Creating", err
	})
	if state := provisioningState(p.managed); err == nil && state != "Succeeded" {
		return fmt.Errorf("it ended as %s: run the command again to retry it", state)
	}
	return err
}

// kubeletIdentity returns the object ID with which the nodes pull images, or "".
func (p *plan) kubeletIdentity() string {
	if provisioningState(p.managed) == "" || p.managed.Properties.IdentityProfile["kubeletidentity"] == nil {
		return ""
	}
	return ptr.Deref(p.managed.Properties.IdentityProfile["kubeletidentity"].ObjectID, "")
}

// settled says that the cluster exists and that no step is about to change it.
func (p *plan) settled() bool {
	state := provisioningState(p.managed)
	return state != "" && state != "Creating" && (p.clusterAttached || (state != "Failed" && state != "Canceled"))
}
