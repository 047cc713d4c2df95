package chart

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// programs gives Go apps and containers those of the operators' later features that apply to them.
func (b *builder) programs() {
	for _, program := range b.bundle.Programs {
		b.env(program)
		if !program.Task {
			b.disruptionBudget(program)
		}
	}
}

// env merges a container's own variables with those from the values. Each of reasons is a pipeline that adds some.
func (b *builder) env(op *bundle.Operator, reasons ...string) {
	t, _, container := b.deployment(op)
	values := valuesOf(op)
	env, _ := container["env"].(list)
	always := len(env) > 0

	declareMirror(b.chartValues)
	endpoint := b.declare(path{"global", "otlp", "endpoint"}, "", aText,
		"An OpenTelemetry collector, such as http://collector.observability:4318.\n"+
			"It sets OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_SERVICE_NAME in each workload that does not set them itself.")
	for _, v := range []object{{"name": "OTEL_EXPORTER_OTLP_ENDPOINT", "value": b.text(endpoint)}, {"name": "OTEL_SERVICE_NAME", "value": op.Name}} {
		if !model.HasEnv(op.Container().Env, textAt(v, "name")) {
			env = append(env, yamlgen.Optional{If: endpoint, Value: v})
		}
	}

	define := strconv.Quote(b.name + ".env." + op.Name)
	t.preamble = fmt.Sprintf("{{- /* The container's own variables. */}}\n{{- define %s }}\n%s{{- end }}\n%s", define, yamlgen.Template(env, ""), t.preamble)
	merged := yamlgen.Block(b.call("env", "(include "+define+" .)", values.ref()))
	container["env"] = merged
	if !always {
		container["env"] = yamlgen.Optional{If: anyOf(append(reasons, values.to("extraEnv").ref(), endpoint)...), Value: merged}
	}
}

// jobs names each task after its pod. A Job cannot be changed, so another takes its place, and runs, when the pod does.
// A hook would not do: before an install nothing that it calls is there, and after one, what needs it has been waited for.
func (b *builder) jobs() {
	for _, program := range b.bundle.Programs {
		if !program.Task {
			continue
		}
		t, _, _ := b.deployment(program)
		spec, define := child(t.fields, "spec"), strconv.Quote(b.name+".pod."+program.Name)
		t.preamble += fmt.Sprintf("{{- define %s }}\n%s{{- end }}\n", define, yamlgen.Template(spec["template"], ""))
		spec["template"] = yamlgen.Block("include " + define + " . | trim")
		stem := strings.TrimRight(program.Name[:min(len(program.Name), 54)], "-")
		child(t.fields, "metadata")["name"] = stem + "-" + yamlgen.Splice("include "+define+" . | sha256sum | trunc 8")
	}
}
