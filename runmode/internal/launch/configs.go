package launch

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/operatorhost/operatorhost/internal/project/code"
	"github.com/operatorhost/operatorhost/internal/store"
)

// config is a mounted file with the operator's own settings, as its kind shows. Each plain field is a setting.
type config struct {
	file     string
	document *yaml.RNode
	fields   []*setting
}

type configs []config

// readConfigs adds the fields that the files have, and offers the others of their Go types.
func readConfigs(fs *fileSystem, facts code.Facts, ss *settings) (all configs) {
	for _, name := range fs.configFiles {
		text, err := os.ReadFile(fs.private(name))
		if err != nil || !slices.Contains([]string{".yaml", ".yml"}, path.Ext(name)) || strings.Contains(string(text), "\n---") {
			continue
		}
		document, err := yaml.Parse(string(text))
		if err != nil || document.YNode().Kind != yaml.MappingNode || !strings.Contains(document.GetKind(), "Config") {
			continue
		}
		c := config{file: fs.private(name), document: document, fields: fieldsIn(document.YNode(), "")}
		for _, field := range facts.Fields(path.Base(document.GetApiVersion()), document.GetKind()) {
			if !slices.ContainsFunc(c.fields, func(s *setting) bool { return s.name == field }) {
				c.fields = append(c.fields, &setting{place: Field, name: field, offered: true})
			}
		}
		all, ss.all = append(all, c), append(ss.all, c.fields...)
	}
	return all
}

func fieldsIn(mapping *yaml.Node, prefix string) (fields []*setting) {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i].Value, mapping.Content[i+1]
		switch {
		case strings.Contains(key, "."):
		case value.Kind == yaml.MappingNode:
			fields = append(fields, fieldsIn(value, prefix+key+".")...)
		case value.Kind == yaml.ScalarNode:
			fields = append(fields, &setting{place: Field, name: prefix + key, value: value.Value, inPod: new(value.Value)})
		}
	}
	return fields
}

// write leaves a file in which no field was set as it is.
func (all configs) write() error {
	for _, c := range all {
		changed := slices.DeleteFunc(slices.Clone(c.fields), func(s *setting) bool { return s.reason == Reason{} })
		if len(changed) == 0 {
			continue
		}
		for _, s := range changed {
			node, err := c.document.Pipe(yaml.LookupCreate(yaml.ScalarNode, strings.Split(s.name, ".")...))
			if err != nil {
				return fmt.Errorf("setting %s in a mounted file: %w", s.name, err)
			}
			// A field that was there keeps its type, and a new one gets that which YAML reads its value as.
			node.YNode().Value = s.value
			if node.YNode().Tag == yaml.NodeTagNull {
				node.YNode().Tag = ""
			}
		}
		text, err := c.document.String()
		if err == nil {
			err = store.WriteFile(c.file, []byte(text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
