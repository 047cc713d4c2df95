package wire

import (
	"encoding/base64"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// ExpandObject replaces the placeholders in every string of an object, in place, and also those in a Secret's base64 data.
func ExpandObject(o *manifest.Object, resolve Resolver) error {
	if o.Is(manifest.Secret) {
		DecodeSecret(o)
	}
	_, err := expandAll(o.Object, resolve)
	return err
}

// DecodeSecret moves each value of a Secret's data that holds a placeholder to its stringData, and returns that.
// Kustomize's secretGenerator writes data only.
func DecodeSecret(secret *manifest.Object) map[string]any {
	texts, _ := secret.Object["stringData"].(map[string]any)
	data, _ := secret.Object["data"].(map[string]any)
	for key, value := range data {
		encoded, _ := value.(string)
		text, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || !HasPlaceholder(string(text)) || texts[key] != nil {
			continue
		}
		if texts == nil {
			texts = map[string]any{}
			secret.Object["stringData"] = texts
		}
		texts[key] = string(text)
		delete(data, key)
	}
	return texts
}

// expandAll replaces the placeholders in every string of a JSON value, in place, and returns the value.
func expandAll(value any, resolve Resolver) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return Expand(value, resolve)
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = expandAll(value[i], resolve)
		}
	case map[string]any:
		for key, item := range value {
			if value[key], err = expandAll(item, resolve); err != nil {
				break
			}
		}
	}
	return value, err
}
