package crdlifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Validate returns why an API server would refuse to create the CRD, with a line for each field, or nil. It needs no cluster.
func Validate(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	// The server discards the status that it is sent, and sets its own.
	sent := fresh(crd)
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(sent)
	var internal apiextensions.CustomResourceDefinition
	err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(sent, &internal, nil)
	if err != nil {
		return err
	}
	var lines []string
	for _, err := range validation.ValidateCustomResourceDefinition(ctx, &internal) {
		if !strings.HasPrefix(err.Field, "status.") {
			lines = append(lines, describeField(err))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	return errors.New(strings.Join(slices.Compact(lines), "\n"))
}

// asWritten maps the paths of the server's own form of a CRD, in which what all versions share is at the top, to those of a manifest.
var asWritten = strings.NewReplacer(
	"spec.validation.", "spec.versions[*].schema.",
	"spec.subresources.", "spec.versions[*].subresources.",
	"spec.additionalPrinterColumns", "spec.versions[*].additionalPrinterColumns",
	"spec.selectableFields", "spec.versions[*].selectableFields",
	"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
	"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions",
)

func describeField(err *field.Error) string {
	text := err.Detail
	// Any other value is a whole part of the CRD, as Go prints it.
	if _, short := err.BadValue.(string); short || text == "" {
		text = err.ErrorBody()
	}
	return fmt.Sprintf("%s: %s", asWritten.Replace(err.Field), text)
}
