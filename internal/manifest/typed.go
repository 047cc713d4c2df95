package manifest

import (
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// NewObject converts an object from the AppHost. One of Kubernetes' own types need not state its kind.
func NewObject(typed runtime.Object, source string) (*Object, error) {
	if typed == nil || reflect.ValueOf(typed).IsZero() {
		return nil, errors.New("an object is nil")
	}
	typed = typed.DeepCopyObject()
	if kinds, _, err := scheme.Scheme.ObjectKinds(typed); err == nil {
		typed.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	o, err := From(typed, source)
	if err == nil && (o.GetAPIVersion() == "" || o.GetKind() == "" || o.GetName() == "") {
		return nil, fmt.Errorf("an object of type %T needs its apiVersion, kind and name", typed)
	}
	return o, err
}
