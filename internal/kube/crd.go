package kube

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	resource := InstanceResource(crd)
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
