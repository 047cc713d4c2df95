package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

// CRD returns the CRD of that name, or nil if there is none.
func (c *Clients) CRD(ctx context.Context, name string) (*CRD, error) {
	crd, err := c.CRDs.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether the CRD %s exists: %w", name, err)
	}
	return crd, nil
}

// CRDServed is a check for [Until]. It passes once the CRD is Established and
// discovery lists it, which comes a moment later.
func (c *Clients) CRDServed(ctx context.Context, name string) error {
	crd, err := c.CRDs.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return notEstablished(crd)
	}
	resource := instanceResource(crd)
	if resource.Version == "" {
		return nil
	}
	_, err = c.Mapper.KindsForWithContext(ctx, resource)
	if meta.IsNoMatchError(err) {
		c.Mapper.ResetWithContext(ctx)
		_, err = c.Mapper.KindsForWithContext(ctx, resource)
	}
	if meta.IsNoMatchError(err) {
		return NotYet("the cluster's discovery does not list %s", name)
	}
	return err
}

func notEstablished(crd *CRD) error {
	if apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) {
		return errors.New(apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted).Message)
	}
	if condition := apihelpers.FindCRDCondition(crd, apiextensionsv1.Established); condition != nil {
		return NotYet("the CRD %s is not established: %s", crd.Name, condition.Message)
	}
	return NotYet("the CRD %s is not established", crd.Name)
}

// DrainCRD waits until a CRD that has been deleted is gone. It is for when the
// operator has stopped, so it clears the instances' finalizers without running
// them. It returns those instances, even with an error.
func (c *Clients) DrainCRD(ctx context.Context, crd *CRD, timeout time.Duration) ([]Instance, error) {
	if crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
		// With the webhook gone, the server could not read older objects to delete them.
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"conversion":{"strategy":"None","webhook":null}}}`, crd.UID)
		if _, err := c.CRDs.Patch(ctx, crd.Name, types.MergePatchType, patch, metav1.PatchOptions{}); IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	var skipped []Instance
	err := Until(ctx, timeout, func(ctx context.Context) error {
		// The list comes before the check of the UID, so that it holds no instance of a later CRD of the same name.
		instances, listErr := c.Instances(ctx, crd)
		current, err := c.CRD(ctx, crd.Name)
		if err == nil && (current == nil || current.UID != crd.UID) {
			return nil
		}
		if err := errors.Join(err, listErr); err != nil {
			return NotYet("%w", err)
		}
		cleared, err := c.clearFinalizers(ctx, instances)
		skipped = append(skipped, cleared...)
		if err != nil {
			return NotYet("%w", err)
		}
		return NotYet("the API server has not removed it")
	})
	return skipped, err
}
