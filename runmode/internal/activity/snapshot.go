package activity

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/operatorhost/operatorhost/internal/event"
)

// snapshot is an object as it went over the wire. Only its header is decoded, since few are ever looked at. It is immutable.
type snapshot struct {
	header
	// data is JSON or protobuf.
	data []byte
	// sealed says that conceal has been through data.
	sealed bool
}

type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace       string                  `json:"namespace"`
		Name            string                  `json:"name"`
		UID             string                  `json:"uid"`
		ResourceVersion string                  `json:"resourceVersion"`
		Generation      int64                   `json:"generation"`
		Created         metav1.Time             `json:"creationTimestamp"`
		Deleting        *metav1.Time            `json:"deletionTimestamp"`
		Finalizers      []string                `json:"finalizers"`
		Owners          []metav1.OwnerReference `json:"ownerReferences"`
	} `json:"metadata"`
}

var protobufMagic = []byte("k8s\x00")

// parse returns nil for what is no object, such as a Status, a patch or an encoding that it does not know.
func parse(data []byte) *snapshot {
	s := &snapshot{data: data}
	var err error
	if rest, ok := bytes.CutPrefix(data, protobufMagic); ok {
		err = s.readProtobuf(rest)
	} else {
		err = json.Unmarshal(data, &s.header)
	}
	if err != nil || s.Kind == "" || s.Kind == "Status" && s.APIVersion == "v1" {
		return nil
	}
	return s
}

func (h *header) readProtobuf(data []byte) error {
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(data); err != nil {
		return err
	}
	// Every built-in kind has its metadata in the first field.
	var o metav1.PartialObjectMetadata
	if err := o.Unmarshal(envelope.Raw); err != nil {
		return err
	}
	h.APIVersion, h.Kind = envelope.APIVersion, envelope.Kind
	m := &h.Metadata
	m.Namespace, m.Name, m.UID, m.ResourceVersion, m.Generation = o.Namespace, o.Name, string(o.UID), o.ResourceVersion, o.Generation
	m.Created, m.Deleting, m.Finalizers, m.Owners = o.CreationTimestamp, o.DeletionTimestamp, o.Finalizers, o.OwnerReferences
	return nil
}

// partial reports whether the server sent a view of the object in its place.
func (h *header) partial() bool { return h.APIVersion == metav1.SchemeGroupVersion.String() }

// newerThan takes nil for an object that has not been seen.
func (s *snapshot) newerThan(other *snapshot) bool {
	if other == nil {
		return true
	}
	order, err := resourceversion.CompareResourceVersion(s.Metadata.ResourceVersion, other.Metadata.ResourceVersion)
	if err != nil {
		return s.Metadata.ResourceVersion != other.Metadata.ResourceVersion
	}
	return order > 0
}

func (s *snapshot) size() int {
	if s == nil {
		return 0
	}
	return len(s.data)
}

// fields decodes the object, without what is secret. It returns nil for protobuf of a kind that client-go does not have.
func (s *snapshot) fields() map[string]any {
	var fields map[string]any
	if bytes.HasPrefix(s.data, protobufMagic) {
		typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(s.data, nil, nil)
		if err != nil {
			return nil
		}
		if fields, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
			return nil
		}
		fields["kind"] = s.Kind
	} else if utiljson.Unmarshal(s.data, &fields) != nil {
		return nil
	}
	if !s.sealed {
		conceal(fields)
	}
	return fields
}

// secretMarks are how a Secret shows inside another object: as a field, and as JSON or YAML in a string.
var secretMarks = [][]byte{[]byte(`"kind":"Secret"`), []byte(`\"kind\":\"Secret\"`), []byte("kind: Secret")}

func holdsSecret(data []byte) bool {
	return slices.ContainsFunc(secretMarks, func(mark []byte) bool { return bytes.Contains(data, mark) })
}

// safe returns a snapshot that may be kept.
func (s *snapshot) safe() *snapshot {
	if s.Kind != "Secret" && !holdsSecret(s.data) {
		return s
	}
	data, _ := json.Marshal(s.fields())
	return &snapshot{header: s.header, data: data, sealed: true}
}

// Conceal replaces what a Secret holds in a decoded object, so that it can be compared and is never shown.
func Conceal(object map[string]any) { conceal(object) }

// conceal replaces what a Secret holds, wherever in value that is. Tools copy the data into annotations, so those go too.
func conceal(value any) any {
	switch v := value.(type) {
	case string:
		if holdsSecret([]byte(v)) {
			return digest(v)
		}
	case []any:
		for i := range v {
			v[i] = conceal(v[i])
		}
	case map[string]any:
		delete(v, corev1.LastAppliedConfigAnnotation)
		if v["kind"] == "Secret" {
			metadata, _ := v["metadata"].(map[string]any)
			for _, part := range []any{v["data"], v["stringData"], metadata["annotations"]} {
				values, _ := part.(map[string]any)
				for key := range values {
					values[key] = digest(fmt.Sprint(values[key]))
				}
			}
		}
		for key := range v {
			v[key] = conceal(v[key])
		}
	}
	return value
}

var (
	digestKey = maphash.MakeSeed()
	digests   = regexp.MustCompile(regexp.QuoteMeta(event.Mask) + `#[0-9a-f]{16}`)
)

// digest lets a diff say that a value has changed. Its key dies with the process, and it is never shown.
func digest(value string) string {
	return fmt.Sprintf("%s#%016x", event.Mask, maphash.String(digestKey, value))
}
