package backup

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/operatorhost/operatorhost/internal/kube"
)

const crdKind = "CustomResourceDefinition"

// Saved is a file that has been checked. Its objects are read again when they are needed, since there may be very many.
type Saved struct {
	Header
	path string
	crds []*kube.CRD
	// last is the position in the file of the last copy of each object.
	last map[types.UID]int
	// hasData says that not all of the objects are custom resources.
	hasData bool
}

// Open reads a file through, so that a damaged one changes nothing.
func Open(path string) (*Saved, error) {
	s := &Saved{path: path, last: map[types.UID]int{}}
	err := s.read(func(position int, o *unstructured.Unstructured) error {
		if o.GetUID() == "" {
			return fmt.Errorf("%s %s has no metadata.uid", o.GetKind(), o.GetName())
		}
		if o.GetKind() != crdKind {
			s.last[o.GetUID()] = position
			s.hasData = s.hasData || isData(o)
			return nil
		}
		crd := &kube.CRD{}
		s.crds = append(s.crds, crd)
		return runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, crd)
	})
	return s, err
}

// each visits the last copy of each object other than the CRDs.
func (s *Saved) each(visit func(*unstructured.Unstructured) error) error {
	return s.read(func(position int, o *unstructured.Unstructured) error {
		if last, found := s.last[o.GetUID()]; !found || last != position {
			return nil
		}
		return visit(o)
	})
}

func (s *Saved) read(visit func(position int, o *unstructured.Unstructured) error) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	in := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	first, _ := in.ReadString('\n')
	header, found := strings.CutPrefix(first, headerPrefix)
	if !found || json.Unmarshal([]byte(header), &s.Header) != nil {
		return fmt.Errorf("%s is not a file that apphost saved: its first line must start with %q", s.path, headerPrefix)
	}
	if s.Format != format {
		return fmt.Errorf("%s has format %d and this release reads format %d: use the release that wrote it, or a newer one", s.path, s.Format, format)
	}
	documents := yaml.NewYAMLReader(in)
	for position := 1; ; position++ {
		data, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			// The reader leaves a separator at the start of the first document.
			data, err = yaml.ToJSON(bytes.TrimPrefix(data, []byte("---")))
		}
		if string(data) == "null" {
			continue
		}
		o := &unstructured.Unstructured{}
		if err == nil {
			err = o.UnmarshalJSON(data)
		}
		if err != nil {
			return fmt.Errorf("%s: document %d is damaged: %w: mend or remove it", s.path, position, err)
		}
		if err := visit(position, o); err != nil {
			return err
		}
	}
}
