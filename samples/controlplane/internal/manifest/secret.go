package manifest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/samples/controlplane/internal/platform"
)

// singleValued are the types of secret whose data is one string, which a Secret keeps under "value".
var singleValued = []string{"azure-sdk", "docker", "gcp"}

// IsSecret tells a native Secret from a custom resource.
func IsSecret(o *unstructured.Unstructured) bool { return o.GetKind() == "Secret" }

func secretToPlatform(o *unstructured.Unstructured, resource platform.Resource) error {
	encoded, _, _ := unstructured.NestedStringMap(o.Object, "data")
	data := map[string]any{}
	for key, text := range encoded {
		value, err := base64.StdEncoding.DecodeString(text)
		if err != nil || !utf8.Valid(value) {
			return errors.New("the Secret holds binary data, and the platform stores text: encode it as base64 first")
		}
		data[key] = string(value)
	}
	secretType, _ := o.Object["type"].(string)
	resource["type"], resource["data"] = strings.ToLower(secretType), data
	if slices.Contains(singleValued, secretType) {
		if len(data) != 1 || data["value"] == nil {
			return fmt.Errorf("a %s secret is one string: put it under the key value, and have no other", secretType)
		}
		resource["data"] = data["value"]
	}
	return nil
}

func secretFromPlatform(o *unstructured.Unstructured, resource platform.Resource) error {
	data, ok := resource["data"].(map[string]any)
	if !ok {
		data = map[string]any{"value": resource["data"]}
	}
	encoded := map[string]any{}
	for key, value := range data {
		text, ok := value.(string)
		if !ok {
			return fmt.Errorf("the platform's secret has no text under %q, so a Secret cannot hold it: change it there", key)
		}
		encoded[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	delete(o.Object, "data")
	if len(encoded) > 0 {
		o.Object["data"] = encoded
	}
	return nil
}
