package helm

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Client acts on one release. It reads neither a kubeconfig nor Helm's variables.
type Client struct {
	Cluster         *kube.Clients
	Name, Namespace string
	// Spared are objects that no upgrade, rollback or uninstall may delete.
	Spared []*manifest.Object
}

// ID is the release as the marks on its objects name it.
func (c Client) ID() helmmark.Release { return helmmark.Release{Name: c.Name, Namespace: c.Namespace} }

// Last returns the newest revision, or nil when there is none.
func (c Client) Last(ctx context.Context) (*Revision, error) {
	return c.read(ctx, (*storage.Storage).Last)
}

// Deployed returns the newest revision that succeeded and still stands, or nil.
func (c Client) Deployed(ctx context.Context) (*Revision, error) {
	return c.read(ctx, (*storage.Storage).Deployed)
}

func (c Client) read(ctx context.Context, find func(*storage.Storage, string) (*release.Release, error)) (*Revision, error) {
	config, err := c.openForReading(ctx)
	if err != nil {
		return nil, err
	}
	found, err := find(config.Releases, c.Name)
	if errors.Is(err, driver.ErrReleaseNotFound) || errors.Is(err, driver.ErrNoDeployedReleases) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", c.ID(), err)
	}
	return describe(found), nil
}

// Objects returns those of a revision, which may be nil, each in the namespace that Helm puts it in.
func (c Client) Objects(ctx context.Context, revision *Revision) ([]*manifest.Object, error) {
	if !revision.Installed() {
		return nil, nil
	}
	objects, err := manifest.Parse([]byte(revision.Manifest), c.ID().String())
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		mapping, err := c.Cluster.Mapper.RESTMappingWithContext(ctx, o.GroupKind())
		switch {
		case meta.IsNoMatchError(err):
		case err != nil:
			return nil, fmt.Errorf("%s: %w", o, err)
		case mapping.Scope.Name() == meta.RESTScopeNameRoot:
			o.SetNamespace("")
		case o.GetNamespace() == "":
			o.SetNamespace(c.Namespace)
		}
	}
	return objects, nil
}

// Records returns the Secrets in which Helm keeps the release's history.
func (c Client) Records(ctx context.Context) (records []*manifest.Object, err error) {
	secrets := c.Cluster.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(c.Namespace)
	_, err = kube.Each(ctx, secrets.List, "owner=helm,name="+c.Name, func(o *unstructured.Unstructured) error {
		records = append(records, &manifest.Object{Unstructured: *o})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", c.ID(), err)
	}
	return records, nil
}
