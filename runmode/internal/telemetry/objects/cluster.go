// Package objects reads CRDs and custom resources for the page. It never writes,
// and of any other kind but events it reads only metadata.
package objects

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// Cluster reads one cluster.
type Cluster struct {
	objects   dynamic.Interface
	metadata  metadata.Interface
	discovery discovery.DiscoveryInterface
}

// Connect makes no request.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter, config.Timeout = -1, nil, 15*time.Second
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	var c Cluster
	if c.objects, err = dynamic.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	if c.metadata, err = metadata.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, client)
	return &c, err
}

// CRD describes a CustomResourceDefinition as the cluster has it.
type CRD struct {
	Name     string   `json:"name"`
	Kind     string   `json:"kind"`
	Scope    string   `json:"scope"`
	Versions []string `json:"versions"`
	Storage  string   `json:"storage"`
	State    string   `json:"state"`
	Owner    string   `json:"owner"`
	// Ephemeral says that it goes when its last run ends.
	Ephemeral bool `json:"ephemeral"`
	resource  schema.GroupVersionResource
}

// CRD returns a description even with an error, whose State then says Missing or Unknown.
func (c *Cluster) CRD(ctx context.Context, name string) (CRD, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	live, err := c.objects.Resource(ownership.CRDs).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return CRD{Name: name, State: "Missing"}, fmt.Errorf("the cluster has no CRD %s: install it, or choose a policy that does", name)
	}
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &crd)
	}
	if err != nil {
		return CRD{Name: name, State: "Unknown"}, fmt.Errorf("reading CRD %s: %w", name, err)
	}
	d := CRD{
		Name: name, Kind: crd.Spec.Names.Kind, Scope: string(crd.Spec.Scope), State: "Pending",
		Owner: owner(&crd), Ephemeral: ownership.Ephemeral(ownership.CRD(name), &crd),
		resource: schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
	}
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			d.Storage = version.Name
		}
		if version.Served {
			d.Versions = append(d.Versions, version.Name)
			// The stored version needs no conversion webhook, so it can be read while the operator is down.
			if version.Storage || d.resource.Version == "" {
				d.resource.Version = version.Name
			}
		}
	}
	for _, condition := range crd.Status.Conditions {
		if condition.Type == apiextensionsv1.Established && condition.Status == apiextensionsv1.ConditionTrue {
			d.State = "Established"
		}
	}
	if crd.DeletionTimestamp != nil {
		d.State = "Terminating"
	}
	return d, nil
}

func owner(crd *apiextensionsv1.CustomResourceDefinition) string {
	if release := helmmark.ReleaseOf(crd).Name; release != "" {
		return "Helm release " + release
	}
	var manager string
	for _, entry := range crd.ManagedFields {
		if entry.Subresource == "" && entry.Manager != ownership.FieldManager {
			manager = entry.Manager
		}
	}
	if ownership.Ephemeral(ownership.CRD(crd.Name), crd) || crd.Labels[ownership.PersistentLabel] != "" {
		return "apphost run"
	}
	return cmp.Or(manager, "unknown")
}
