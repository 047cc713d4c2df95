package ownership

import (
	"context"
	"encoding/base64"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// apply updates current by server-side apply, which touches only the fields that runs have set.
// Each write carries the resource version, so it fails if somebody has taken the object since it was read.
func apply(ctx context.Context, client dynamic.ResourceInterface, desired, current *unstructured.Unstructured) (Outcome, error) {
	// The server keeps the fields of a create apart from those of an apply, and would never remove the former.
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(current, sets.New(FieldManager), FieldManager)
	if err == nil && patch != nil {
		current, err = client.Patch(ctx, current.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return "", err
	}
	if err := foldStringData(desired); err != nil {
		return "", err
	}
	desired.SetUID(current.GetUID())
	desired.SetResourceVersion(current.GetResourceVersion())
	applied, err := client.Apply(ctx, current.GetName(), desired, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
	if err != nil {
		return "", err
	}
	applied.SetResourceVersion(current.GetResourceVersion())
	applied.SetManagedFields(current.GetManagedFields())
	if reflect.DeepEqual(applied, current) {
		return Unchanged, nil
	}
	return Updated, nil
}

// foldStringData moves a Secret's stringData into its data, since server-side apply cannot remove a key that came through stringData.
func foldStringData(o *unstructured.Unstructured) error {
	if o.GroupVersionKind().GroupKind() != manifest.Secret {
		return nil
	}
	texts, _, err := unstructured.NestedNullCoercingStringMap(o.Object, "stringData")
	if err != nil || len(texts) == 0 {
		return err
	}
	data, ok := o.Object["data"].(map[string]any)
	if !ok {
		data = map[string]any{}
	}
	for key, text := range texts {
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	o.Object["data"] = data
	delete(o.Object, "stringData")
	return nil
}
