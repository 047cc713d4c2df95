package chart

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

// extras are the files that maintainers add to a chart.
type extras struct {
	// files are added as they are. The other three join the chart's files of the same name.
	files                 map[string][]byte
	readme, notes, values []byte
	defaults              []valueDefault
}

// readExtras takes the chart's own values, whose keys the maintainer's must not repeat.
func readExtras(operators []*bundle.Operator, declared *section) (*extras, error) {
	e := &extras{files: map[string][]byte{}}
	for _, op := range operators {
		for _, name := range slices.Sorted(maps.Keys(op.ChartExtras)) {
			if err := e.add(name, op.ChartExtras[name], declared); err != nil {
				return nil, fmt.Errorf("operator %q: %s among the chart's extras: %w", op.Name, name, err)
			}
		}
	}
	return e, nil
}

func (e *extras) add(name string, text []byte, declared *section) error {
	switch name {
	case "README.md":
		e.readme = appendParagraph(e.readme, text)
	case "templates/NOTES.txt":
		e.notes = appendParagraph(e.notes, text)
	case "values.yaml":
		return e.addValues(text, declared)
	default:
		if earlier, taken := e.files[name]; taken && !slices.Equal(earlier, text) {
			return errors.New("another operator of the chart has a different file of that name: rename one")
		}
		e.files[name] = text
	}
	return nil
}

func (e *extras) addValues(text []byte, declared *section) error {
	text = bytes.TrimPrefix(text, []byte("---\n"))
	var own, joined object
	if err := yaml.UnmarshalStrict(text, &own); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(own)) {
		if declared.byKey[key] != nil || key == digestKey {
			return fmt.Errorf("the chart already has the key %q: put your values under a key of their own", key)
		}
		e.defaults = append(e.defaults, ownDefaults(path{key}, own[key])...)
	}
	e.values = appendParagraph(e.values, text)
	// The text is appended to the chart's, so that its comments last.
	if err := yaml.UnmarshalStrict(append([]byte(digestKey+": \"\"\n"), e.values...), &joined); err != nil || len(joined) <= len(own) {
		return errors.Join(errors.New("it must be one mapping, with each key at the start of a line and in no other operator's extras"), err)
	}
	return nil
}

func ownDefaults(p path, value any) (defaults []valueDefault) {
	group, _ := value.(object)
	if len(group) == 0 {
		return []valueDefault{{Path: p, Default: value}}
	}
	for _, key := range slices.Sorted(maps.Keys(group)) {
		defaults = append(defaults, ownDefaults(p.to(key), group[key])...)
	}
	return defaults
}

// appendParagraph puts an empty line before the text.
func appendParagraph(to, text []byte) []byte {
	return slices.Concat(to, []byte("\n"), bytes.TrimRight(text, "\n"), []byte("\n"))
}

// addTo completes a chart's files. The README has taken its part already.
func (e *extras) addTo(files map[string][]byte) error {
	files["values.yaml"] = append(files["values.yaml"], e.values...)
	files["templates/NOTES.txt"] = append(files["templates/NOTES.txt"], e.notes...)
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		for taken := range files {
			// Some file systems do not tell names apart by their case.
			if strings.EqualFold(taken, name) {
				return fmt.Errorf("the chart's extras have a file %s, and publish writes one of that name: rename yours", name)
			}
		}
		files[name] = e.files[name]
	}
	return nil
}
