// Package objects reads CRDs and custom resources for the page. It never writes,
// and of any other kind but events it reads only metadata.
package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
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
	discovery *discovery.DiscoveryClient

	crds      recent[CRD]
	kinds     recent[[]metav1.APIResource]
	instances mirrors[Summary]
	children  mirrors[Node]
	// life ends the mirrors.
	life context.Context
	end  context.CancelFunc
}

// Connect makes no request.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter, config.Timeout = -1, nil, 0
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := Cluster{crds: newRecent[CRD](2 * time.Second), kinds: newRecent[[]metav1.APIResource](5 * time.Second)}
	c.life, c.end = context.WithCancel(context.Background())
	if c.objects, err = dynamic.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	if c.metadata, err = metadata.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, client)
	return &c, err
}

// Close ends every watch.
func (c *Cluster) Close() { c.end() }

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
	// Resource has the version in which objects are read.
	Resource schema.GroupVersionResource `json:"-"`
	// revision changes with the CRD's spec.
	revision string
	columns  map[string][]apiextensionsv1.CustomResourceColumnDefinition
}

func (d CRD) summarizer() summarizer { return newSummarizer(d.columns[d.Resource.Version]) }

// InVersion returns the CRD with another version to read objects in. An empty one changes nothing.
func (d CRD) InVersion(version string) (CRD, error) {
	if version != "" && !slices.Contains(d.Versions, version) {
		return d, fmt.Errorf("the CRD %s does not serve %q: it serves %s", d.Name, version, strings.Join(d.Versions, ", "))
	}
	d.Resource.Version = cmp.Or(version, d.Resource.Version)
	return d, nil
}

// CRD returns a description even with an error, whose State then says Missing or Unknown.
func (c *Cluster) CRD(ctx context.Context, name string) (CRD, error) {
	return c.crds.get(name, func() (CRD, error) { return c.readCRD(ctx, name) })
}

func (c *Cluster) readCRD(ctx context.Context, name string) (CRD, error) {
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
		revision: fmt.Sprint(crd.UID, crd.Generation), columns: map[string][]apiextensionsv1.CustomResourceColumnDefinition{},
		Resource: schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
	}
	for _, version := range crd.Spec.Versions {
		d.columns[version.Name] = version.AdditionalPrinterColumns
		if version.Storage {
			d.Storage = version.Name
		}
		if version.Served {
			d.Versions = append(d.Versions, version.Name)
			// The stored version needs no conversion webhook, so it can be read while the operator is down.
			if version.Storage || d.Resource.Version == "" {
				d.Resource.Version = version.Name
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
