package chart

import (
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// pods declares the values of an operator's or a program's images and workloads.
func (b *builder) pods(op *bundle.Operator) {
	owned := b.owned(op)
	found := findWorkloads(b.helpers, b.chartValues, op, owned)
	b.workloads = append(b.workloads, found...)
	b.group(valuesOf(op), fmt.Sprintf("The %s %q, which runs as %s.", op.Noun(), op.Name, found[0].t.Object))
	declareImages(b.helpers, b.chartValues, op, b.bundle.Operators, owned)
	for _, w := range found {
		w.declareAll()
		b.ports[w] = declarePorts(w, found, b.templateSet)
		if !w.t.Workload {
			w.mergeEnv()
		}
	}
}

// workloadOf returns an operator's or a program's own workload.
func (b *builder) workloadOf(op *bundle.Operator) *workload {
	return b.workloads[slices.IndexFunc(b.workloads, func(w *workload) bool { return w.op == op && w.t.Workload })]
}

// programs gives Go apps and containers those of the operators' later features that apply to them.
func (b *builder) programs() {
	for _, program := range b.bundle.Programs {
		b.env(program)
		if !program.Task {
			b.disruptionBudget(program)
		}
	}
}

// env adds the variables for telemetry, and those from the values. Each of reasons is a pipeline that adds some.
func (b *builder) env(op *bundle.Operator, reasons ...string) {
	w := b.workloadOf(op)
	declareMirror(b.chartValues)
	endpoint := b.declare(path{"global", "otlp", "endpoint"}, "", aText,
		"An OpenTelemetry collector, such as http://collector.observability:4318.\n"+
			"It sets OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_SERVICE_NAME in each workload that does not set them itself.")
	for _, v := range []object{{"name": "OTEL_EXPORTER_OTLP_ENDPOINT", "value": b.text(endpoint)}, {"name": "OTEL_SERVICE_NAME", "value": op.Name}} {
		if !model.HasEnv(op.Container().Env, textAt(v, "name")) {
			extend(w.container, "env", yamlgen.Optional{If: endpoint, Value: v})
		}
	}
	w.mergeEnv(append(reasons, endpoint)...)
}
