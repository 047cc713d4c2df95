package chart

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	instanceLabel  = "app.kubernetes.io/instance"
	chartLabel     = "helm.sh/chart"
)

// labeller adds Helm's labels and the user's to one operator's objects, through helpers.
// Selectors stay as they are: one cannot change once it is installed.
type labeller struct {
	helpers
	op *bundle.Operator
	// suffix ends the names of the helpers of all but the chart's first operator.
	suffix string
	// shared are the labels that most of the manifests' labelled objects have.
	shared object
}

// addLabels labels every template, and returns the file of the helpers.
func addLabels(h helpers, set *templateSet, workloads []*bundle.Operator) []byte {
	var definitions []string
	for i, op := range workloads {
		l := labeller{helpers: h, op: op}
		if i > 0 {
			l.suffix = "." + op.Name
		}
		var labelled []*template
		for _, t := range set.owned(op) {
			labels := child(t.fields, "metadata", "labels")
			if t.Is(manifest.CRD) {
				labelCRD(labels)
				continue
			}
			delete(labels, managedByLabel)
			delete(labels, chartLabel)
			labelled = append(labelled, t)
		}
		l.shared = sharedLabels(labelled)
		for _, t := range labelled {
			l.label(child(t.fields, "metadata"))
		}
		definitions = append(definitions, l.definitions())
	}
	return []byte(strings.Join(definitions, "\n"))
}

// labelCRD needs no helper, since the subchart knows neither its parent's name nor its values.
func labelCRD(labels object) {
	labels[managedByLabel] = yamlgen.Expr(".Release.Service")
	// Something may select by the manifests' own value.
	if _, ok := labels[instanceLabel]; !ok {
		labels[instanceLabel] = yamlgen.Expr(".Release.Name | quote")
	}
}

func sharedLabels(templates []*template) object {
	counts, labelled := map[[2]string]int{}, 0
	for _, t := range templates {
		labels := labelsAt(t.fields, "metadata", "labels")
		labelled += min(len(labels), 1)
		for key, value := range labels {
			counts[[2]string{key, value}]++
		}
	}
	shared := object{}
	for label, count := range counts {
		if count > 2 && count*3 > labelled*2 && !yamlgen.Spliced(label[1]) {
			shared[label[0]] = label[1]
		}
	}
	return shared
}

func (l labeller) label(metadata object) {
	labels, helper := child(metadata, "labels"), "labels"
	lacksOne := slices.ContainsFunc(slices.Collect(maps.Keys(l.shared)), func(key string) bool { return labels[key] != l.shared[key] })
	if len(l.shared) > 0 && !lacksOne {
		helper = "projectLabels"
		maps.DeleteFunc(labels, func(key string, _ any) bool { return l.shared[key] != nil })
	}
	call := l.include(helper+l.suffix, ".")
	if len(labels) > 0 {
		call = l.call(helper+l.suffix, append([]string{"."}, quotedKeys(labels)...)...)
	}
	labels[yamlgen.More] = yamlgen.Block(call)

	if _, done := metadata["annotations"].(yamlgen.Optional); done {
		return
	}
	if annotations := child(metadata, "annotations"); len(annotations) > 0 {
		l.more(annotations, valuesOf(l.op, "annotations").ref())
		return
	}
	delete(metadata, "annotations")
	metadata[yamlgen.More] = yamlgen.Lines(l.include("annotations"+l.suffix, "."))
}

func (l labeller) definitions() string {
	const arguments = "{{- $arguments := ternary . (list .) (kindIs \"slice\" .) }}\n"
	text := fmt.Sprintf("{{/* The labels of %s's objects, from . or from (list . KEY...), which leaves out those keys. */}}\n", l.op.Name) +
		l.define("labels"+l.suffix, fmt.Appendf(nil, "%s{{- with first $arguments }}{{ %s }}{{ end }}\n",
			arguments, l.call("standardLabels", ".", valuesOf(l.op, "labels").ref(), "(rest $arguments)")))
	if len(l.shared) > 0 {
		rest := l.include("labels"+l.suffix, "(concat $arguments (list "+strings.Join(quotedKeys(l.shared), " ")+"))")
		text += "\n{{/* The same, with the labels that most of its manifests have. */}}\n" +
			l.define("projectLabels"+l.suffix, fmt.Appendf(nil, "%s -}}\n%s{{ %s }}\n",
				strings.TrimSuffix(arguments, " }}\n"), yamlgen.Template(l.shared, ""), rest))
	}
	annotations := object{"annotations": l.strings(valuesOf(l.op, "annotations").ref())}
	return text + "\n{{/* The annotations field of an object that has none of its own. */}}\n" +
		l.define("annotations"+l.suffix, yamlgen.Indented(annotations, 2))
}
