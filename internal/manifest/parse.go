package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// MaxFileSize bounds one file. The largest real set of CRDs is under 5 MB.
const MaxFileSize = 128 << 20

// ErrNotObject marks a well-formed document that is no Kubernetes object.
var ErrNotObject = errors.New("not a Kubernetes object")

// ReadFile returns a file's text as UTF-8 with Unix line ends.
func ReadFile(path string) ([]byte, error) {
	data, err := ReadRaw(path)
	return clean(data), err
}

// ReadRaw returns a file's bytes as they are, unless it is too large.
func ReadRaw(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxFileSize {
		return nil, tooLarge(path)
	}
	return os.ReadFile(path)
}

func tooLarge(source string) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB for one manifest file: split it", source, MaxFileSize>>20)
}

func clean(data []byte) []byte {
	if len(data) > 0 && data[0] >= 0xEF {
		if decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data); err == nil {
			data = decoded
		}
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return data
}

// Parse reads a stream of YAML or JSON documents and unpacks any List. When the
// only fault is a document that is no object, it returns the other objects
// along with an error that matches ErrNotObject.
func Parse(data []byte, source string) ([]*Object, error) {
	if len(data) > MaxFileSize {
		return nil, tooLarge(source)
	}
	data = clean(data)
	docs, isJSON := jsonDocuments(data)
	if !isJSON {
		var err error
		if docs, err = yamlDocuments(data, source); err != nil {
			return nil, err
		}
	}
	var objects []*Object
	var stray error
	var add func(value any, place string)
	add = func(value any, place string) {
		fields, _ := value.(map[string]any)
		o := &Object{Unstructured: unstructured.Unstructured{Object: fields}, Source: place}
		items, hasItems := fields["items"].([]any)
		switch missing := missingField(o); {
		case value == nil:
		case strings.HasSuffix(o.GetKind(), "List") && (hasItems || o.GetKind() == "List"):
			for _, item := range items {
				add(item, place)
			}
		case missing == "":
			objects = append(objects, o)
		case stray == nil:
			stray = fmt.Errorf("%s: %w: it needs a text value for %s", place, ErrNotObject, missing)
		}
	}
	for _, doc := range docs {
		add(doc.value, fmt.Sprintf("%s:%d", source, doc.line))
	}
	return objects, stray
}

func missingField(o *Object) string {
	switch {
	case o.GetAPIVersion() == "":
		return "apiVersion"
	case o.GetKind() == "":
		return "kind"
	case o.GetName() == "":
		return "metadata.name"
	}
	return ""
}

type document struct {
	value any
	line  int
}

// jsonDocuments exists because YAML rejects some JSON: surrogate pairs, and one value after another.
func jsonDocuments(data []byte) ([]document, bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil, false
	}
	var docs []document
	line, counted := 1, 0
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return docs, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line += bytes.Count(data[counted:start], []byte("\n"))
		counted = start
		doc := document{line: line}
		// Read as YAML, what is too deep is refused with its line.
		if kjson.Unmarshal(raw, &doc.value) != nil || deeperThan(doc.value, maxDepth) {
			return nil, false
		}
		docs = append(docs, doc)
	}
}

func deeperThan(value any, levels int) bool {
	var children []any
	switch value := value.(type) {
	case []any:
		children = value
	case map[string]any:
		children = slices.Collect(maps.Values(value))
	}
	return levels < 0 || slices.ContainsFunc(children, func(child any) bool { return deeperThan(child, levels-1) })
}

var yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func yamlDocuments(data []byte, source string) ([]document, error) {
	var docs []document
	c := converter{source: source}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return docs, nil
		}
		if err != nil {
			line, text := "1", err.Error()
			if m := yamlError.FindStringSubmatch(text); m != nil {
				text = text[len(m[0]):]
				if m[1] != "" {
					line = m[1]
				}
			}
			return nil, fmt.Errorf("%s:%s: broken YAML: %s", source, line, text)
		}
		for _, root := range node.Content {
			value, err := c.value(root, 0, false)
			if err != nil {
				return nil, err
			}
			docs = append(docs, document{value: value, line: root.Line})
		}
	}
}
