package activity

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
)

// problemOf says why a write failed. The server may quote what was sent, so of a Secret's refusal only the reason and the fields are kept.
func problemOf(req *apiproxy.Request, code int, answer []byte) string {
	var status metav1.Status
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(answer, nil, &status); err != nil || status.Message == "" {
		return http.StatusText(code)
	}
	if req.Resource != "secrets" && !holdsSecret(req.Body) && !holdsSecret([]byte(status.Message)) {
		return status.Message
	}
	parts := []string{http.StatusText(code)}
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			parts = append(parts, fmt.Sprintf("%s in %s", cause.Type, cause.Field))
		}
	}
	return strings.Join(parts, ": ")
}

// prunedFields returns the fields that the server says it has dropped from a write, unless nothing was in them.
// Go's encoder sends such fields for many a sound type, as "creationTimestamp": null.
func prunedFields(req *apiproxy.Request, resp *http.Response) (paths []string) {
	warnings, _ := utilnet.ParseWarningHeaders(resp.Header["Warning"])
	var sent any
	for _, warning := range warnings {
		quoted, unknown := strings.CutPrefix(warning.Text, "unknown field ")
		path, err := strconv.Unquote(quoted)
		if !unknown || err != nil || strings.HasSuffix(path, "metadata.creationTimestamp") {
			continue
		}
		if sent == nil {
			_ = json.Unmarshal(req.Body, &sent)
		}
		if value, found := valueAt(sent, "."+path); !found || !empty(value) {
			paths = append(paths, path)
		}
	}
	return paths
}

// valueAt follows a path such as .spec.ports[0].name, in which a key may itself have dots.
func valueAt(value any, path string) (found any, ok bool) {
	if path == "" {
		return value, true
	}
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			if rest, starts := strings.CutPrefix(path, "."+key); starts {
				if found, ok := valueAt(field, rest); ok {
					return found, true
				}
			}
		}
	case []any:
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil {
			return valueAt(item(v, i), rest)
		}
	}
	return nil, false
}

func empty(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, field := range v {
			if !empty(field) {
				return false
			}
		}
		return true
	case []any:
		return len(v) == 0
	}
	return value == nil || value == ""
}

// subjectOf returns the object that a Kubernetes Event is about.
func subjectOf(body []byte) event.ObjectRef {
	var about corev1.ObjectReference
	switch e, _, _ := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil); e := e.(type) {
	case *corev1.Event:
		about = e.InvolvedObject
	case *eventsv1.Event:
		about = e.Regarding
	}
	return event.ObjectRef{Group: about.GroupVersionKind().Group, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name}
}
