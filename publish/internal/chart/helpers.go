package chart

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

var (
	//go:embed static/helpers.tpl
	generalHelpers string
	//go:embed static/pods.tpl
	podHelpers string
	//go:embed static/extra-objects.tpl
	extraObjects string
)

// helpers writes calls of a chart's named templates.
type helpers struct {
	// name is the chart's, with which theirs begin.
	name string
}

// named gives static helpers the chart's name, and the same line ends on every checkout.
func (h helpers) named(text string) string {
	return strings.NewReplacer("CHART", h.name, "\r\n", "\n").Replace(text)
}

// include calls one of the helpers.
func (h helpers) include(helper, argument string) string {
	return fmt.Sprintf("include %q %s", h.name+"."+helper, argument)
}

// call is include for a helper that takes a list.
func (h helpers) call(helper string, arguments ...string) string {
	return h.include(helper, "(list "+strings.Join(arguments, " ")+")")
}

// define is the template that makes body a helper.
func (h helpers) define(helper string, body []byte) string {
	return fmt.Sprintf("{{- define %q }}\n%s{{- end }}\n", h.name+"."+helper, body)
}

// withDefaults starts each template that reads the chart's values.
func (h helpers) withDefaults() string { return "{{- " + h.include("defaults", ".") + " -}}\n" }

// text is the node for a value that must be a string.
func (h helpers) text(term string) yamlgen.Expr { return yamlgen.Expr(h.include("string", term)) }

// structure is the node for a mapping or a list from the values, which is left out when empty.
func (h helpers) structure(term string) yamlgen.Optional {
	return yamlgen.Optional{If: term, Value: yamlgen.Block(h.include("yaml", term))}
}

// strings is the node for a mapping of strings from the values, which is left out when empty.
func (h helpers) strings(term string) yamlgen.Optional {
	return yamlgen.Optional{If: term, Value: yamlgen.Block(h.include("strings", term) + " | trim")}
}

// more adds the strings from the values whose keys the mapping does not have.
func (h helpers) more(mapping object, term string) {
	delete(mapping, yamlgen.More)
	if len(mapping) == 0 {
		mapping[yamlgen.More] = h.strings(term)
		return
	}
	rest := h.call("stringsExcept", append([]string{term}, quotedKeys(mapping)...)...)
	mapping[yamlgen.More] = yamlgen.Optional{If: term, Value: yamlgen.Block(rest + " | trim")}
}

func quotedKeys(mapping object) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		keys = append(keys, strconv.Quote(key))
	}
	return keys
}
