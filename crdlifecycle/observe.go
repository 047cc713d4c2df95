package crdlifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// observe looks every CRD up, and fails if the policy cannot be met.
func (s *Session) observe(ctx context.Context, policy Policy, crds []*definition) ([]*definition, error) {
	if _, err := ParsePolicy(policy.String()); err != nil || policy == Skip {
		return nil, err
	}
	seen := make([]*definition, len(crds))
	err := inParallel(crds, func(i int, crd *definition) (err error) {
		seen[i], err = s.clients.CRD(ctx, crd.Name)
		if apierrors.IsForbidden(err) && policy == Require {
			seen[i], err = s.discover(ctx, crd)
		}
		if err == nil && policy == Persistent {
			err = s.dryRun(ctx, crd, seen[i])
		}
		return err
	})
	if err == nil && policy == Require {
		err = unmet(crds, seen)
	}
	return seen, err
}

// discover stands in for reading a CRD, which a user with rights in one namespace may not. It returns nil if no version is served.
// The result has an empty UID.
func (s *Session) discover(ctx context.Context, wanted *definition) (*definition, error) {
	found := &definition{ObjectMeta: metav1.ObjectMeta{Name: wanted.Name}}
	s.clients.Mapper.ResetWithContext(ctx)
	kinds, err := s.clients.Mapper.KindsForWithContext(ctx, schema.GroupVersionResource{Group: wanted.Spec.Group, Resource: wanted.Spec.Names.Plural})
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	for _, kind := range kinds {
		found.Spec.Versions = append(found.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{Name: kind.Version, Served: true})
	}
	return found, err
}

func unmet(wanted, seen []*definition) error {
	var missing []string
	var errs []error
	for i, crd := range wanted {
		switch {
		case seen[i] == nil:
			missing = append(missing, crd.Name)
		case seen[i].DeletionTimestamp != nil:
			missing = append(missing, crd.Name+" (Terminating)")
		default:
			if versions := unserved(crd, seen[i]); len(versions) > 0 {
				errs = append(errs, fmt.Errorf("the cluster's CRD %s does not serve %s: update it, or use the persistent policy",
					crd.Name, strings.Join(versions, ", ")))
			}
		}
	}
	if len(missing) > 0 {
		errs = append(errs, fmt.Errorf("required CRDs are missing: %s: install them, or use the ephemeral or persistent policy",
			strings.Join(missing, ", ")))
	}
	return errors.Join(errs...)
}

func unserved(wanted, current *definition) []string {
	var names []string
	for _, version := range wanted.Spec.Versions {
		if version.Served && !apihelpers.HasServedCRDVersion(current, version.Name) {
			names = append(names, version.Name)
		}
	}
	return names
}

// dryRun has the server check a persistent write, which cannot be undone, before any is made.
func (s *Session) dryRun(ctx context.Context, wanted, current *definition) error {
	var err error
	all := []string{metav1.DryRunAll}
	if current == nil {
		_, err = s.clients.CRDs.Create(ctx, fresh(wanted), metav1.CreateOptions{DryRun: all})
	} else if current.DeletionTimestamp == nil {
		_, err = s.clients.CRDs.Update(ctx, updated(wanted, current), metav1.UpdateOptions{DryRun: all})
	}
	if err != nil && !kube.IsRace(err) {
		return fmt.Errorf("the CRD %s: %w", wanted.Name, explain(err, wanted, current))
	}
	return nil
}

// explain adds the next step to the refusal of an update that drops a stored version.
func explain(err error, wanted, current *definition) error {
	if !apierrors.IsInvalid(err) || current == nil {
		return err
	}
	for _, stored := range current.Status.StoredVersions {
		isStored := func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == stored }
		if !slices.ContainsFunc(wanted.Spec.Versions, isStored) {
			return fmt.Errorf("the cluster still stores version %s: "+
				"keep that version until its objects are migrated and it is out of status.storedVersions (%w)", stored, err)
		}
	}
	return err
}

const establishTimeout = time.Minute

func (s *Session) awaitServed(ctx context.Context, name string) error {
	err := kube.Until(ctx, establishTimeout, func(ctx context.Context) error { return s.clients.CRDServed(ctx, name) })
	if err != nil {
		return fmt.Errorf("the CRD %s is not being served: %w", name, err)
	}
	return nil
}
