package bundle

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Objects returns those of all operators, without their Deployments.
func (b *Bundle) Objects() (objects []*manifest.Object) {
	for _, op := range b.Operators {
		objects = append(objects, op.Objects...)
	}
	return objects
}

// AsCRD leaves out the status and the webhook's CA, which in a manifest are often placeholders that do not decode.
func AsCRD(o *manifest.Object) (*kube.CRD, error) {
	o = o.Clone()
	delete(o.Object, "status")
	unstructured.RemoveNestedField(o.Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
	return manifest.As[kube.CRD](o)
}
