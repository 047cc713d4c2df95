package prerequisite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
)

type manifests struct {
	creator ownership.Creator
	// objects are in the order of their creation.
	objects []*manifest.Object
}

func loadManifests(in Input) (*manifests, error) {
	m := &manifests{creator: ownership.Creator{Clients: in.Clients, Owner: in.Owner}}
	for _, path := range in.Resource.Paths {
		objects, _, err := project.ReadManifests(path, in.Resource.Name)
		if err != nil {
			return nil, err
		}
		m.objects = append(m.objects, objects...)
	}
	for _, o := range m.objects {
		if err := wire.ExpandObject(o, in.Resolve); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Source, err)
		}
		// The Creator takes the namespace off again if the kind has none.
		o.SetNamespace(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault))
	}
	slices.SortStableFunc(m.objects, func(a, b *manifest.Object) int { return rank(a) - rank(b) })
	return m, nil
}

// rank puts what others need first, and webhooks last, as they refuse everything until their pod runs.
func rank(o *manifest.Object) int {
	switch {
	case o.Is(manifest.Namespace, manifest.CRD):
		return 0
	case o.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks):
		return 2
	}
	return 1
}

func (m *manifests) install(ctx context.Context, runsPods bool) error {
	for _, o := range m.objects {
		existing := ownership.Leave
		if o.Is(manifest.Secret, manifest.ConfigMap) {
			// A dead run's copy would hold that run's addresses and credentials.
			existing = ownership.Replace
		}
		if _, err := m.creator.Create(ctx, o, metav1.NamespaceDefault, existing); err != nil {
			return err
		}
	}
	awaited := m.objects
	if !runsPods {
		awaited = manifest.Select(awaited, manifest.CRD)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return helm.AwaitReady(ctx, m.creator.Clients, awaited)
}
