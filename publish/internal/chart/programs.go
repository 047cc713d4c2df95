package chart

import (
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// workloads are those of all of a chart's operators and programs.
type workloads []*workload

// of returns an operator's or a program's own workload.
func (all workloads) of(op *bundle.Operator) *workload {
	return all[slices.IndexFunc(all, func(w *workload) bool { return w.op == op && w.t.Workload })]
}

// declarePods declares the values of an operator's or a program's images and workloads.
func declarePods(d *draft, op *bundle.Operator, operators []*bundle.Operator) workloads {
	owned := d.owned(op)
	found := findWorkloads(d.helpers, d.chartValues, op, owned)
	d.group(valuesOf(op), fmt.Sprintf("The %s %q, which runs as %s.", op.Noun(), op.Name, found[0].t.Object))
	declareImages(d.helpers, d.chartValues, op, operators, owned)
	for _, w := range found {
		w.declareAll()
		w.ports = declarePorts(w, found, d.templateSet)
		if !w.t.Workload {
			w.mergeEnv()
		}
	}
	return found
}

// declareEnv adds the variables for telemetry, and those from the values. Each of reasons is a pipeline that adds some.
func declareEnv(w *workload, reasons ...string) {
	op := w.op
	declareMirror(w.chartValues)
	endpoint := w.declare(path{"global", "otlp", "endpoint"}, "", aText,
		"An OpenTelemetry collector, such as http://collector.observability:4318.\n"+
			"It sets OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_SERVICE_NAME in each workload that does not set them itself.")
	for _, v := range []object{{"name": "OTEL_EXPORTER_OTLP_ENDPOINT", "value": w.text(endpoint)}, {"name": "OTEL_SERVICE_NAME", "value": op.Name}} {
		if !model.HasEnv(op.Container().Env, textAt(v, "name")) {
			extend(w.container, "env", yamlgen.Optional{If: endpoint, Value: v})
		}
	}
	w.mergeEnv(append(reasons, endpoint)...)
}
