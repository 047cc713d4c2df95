package dashboard

import (
	"encoding/json"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operatorhost/operatorhost/internal/event"
)

// answer is the one way out for the pages' data. Much of that comes straight from
// a cluster, and not through the journal, so its free text is masked here.
func answer[T any](secrets *event.Secrets, handle func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value, err := handle(r)
		var data []byte
		if err == nil {
			data, err = json.Marshal(value)
		}
		var tree any
		if err == nil {
			err = json.Unmarshal(data, &tree)
		}
		if apierrors.IsNotFound(err) {
			w.Header().Set("Apphost-Reason", "NotFound")
		}
		if err != nil {
			http.Error(w, secrets.Mask(err.Error()), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(maskText(tree, secrets))
	})
}

// identifiers are the fields whose values the pages compare, or put into links and requests.
var identifiers = []string{
	"name", "namespace", "kind", "operator", "environment", "source", "dependsOn", "endpoints", "dashboard", "kubeconfig",
	"debugger", "id", "parent", "state", "phase", "type", "level", "policy", "crd", "crds", "group", "namespaces", "version", "versions",
	"tone", "file",
}

func maskText(value any, secrets *event.Secrets) any {
	switch v := value.(type) {
	case string:
		return secrets.Mask(v)
	case []any:
		for i := range v {
			v[i] = maskText(v[i], secrets)
		}
	case map[string]any:
		for field := range v {
			if !slices.Contains(identifiers, field) {
				v[field] = maskText(v[field], secrets)
			}
		}
	}
	return value
}
