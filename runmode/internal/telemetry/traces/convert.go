package traces

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

const (
	maxText       = 2048
	maxAttributes = 128
)

func (r *receiver) keep(data *tracepb.TracesData) {
	for _, resource := range data.GetResourceSpans() {
		service := "unknown"
		for _, a := range resource.GetResource().GetAttributes() {
			if a.GetKey() == "service.name" {
				service = r.clean(r.text(a.GetValue()))
			}
		}
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				if trace := id(span.GetTraceId(), 16); trace != "" && id(span.GetSpanId(), 8) != "" {
					r.store.add(trace, r.convert(service, span))
				}
			}
		}
	}
}

func (r *receiver) convert(service string, from *tracepb.Span) Span {
	start, end := from.GetStartTimeUnixNano(), from.GetEndTimeUnixNano()
	span := Span{
		ID: id(from.GetSpanId(), 8), Parent: id(from.GetParentSpanId(), 8), Service: service, Name: r.clean(from.GetName()),
		Start: float64(start) / 1e6, Duration: float64(max(end, start)-start) / 1e6,
		Failed: from.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR,
	}
	add := func(key, value string) {
		if len(span.Attributes) < maxAttributes {
			span.Attributes = append(span.Attributes, Attribute{r.clean(key), r.clean(value)})
		}
	}
	if message := from.GetStatus().GetMessage(); message != "" {
		add("status", message)
	}
	for _, a := range from.GetAttributes() {
		add(a.GetKey(), r.text(a.GetValue()))
	}
	for _, event := range from.GetEvents() {
		add("event: "+event.GetName(), r.pairs(event.GetAttributes()))
	}
	return span
}

// clean redacts before it cuts, or the start of a secret could stay.
func (r *receiver) clean(text string) string {
	if text = r.redact(text); len(text) > maxText {
		return strings.ToValidUTF8(text[:maxText], "") + "…"
	}
	return text
}

// id returns "" for an ID of the wrong size.
func id(raw []byte, size int) string {
	switch len(raw) {
	case size:
		return hex.EncodeToString(raw)
	case size * 3 / 2:
		// OTLP's JSON has IDs in hex, which protojson has read as base64.
		return strings.ToLower(base64.StdEncoding.EncodeToString(raw))
	}
	return ""
}

func (r *receiver) text(value *commonpb.AnyValue) string {
	switch v := value.GetValue().(type) {
	case *commonpb.AnyValue_BoolValue:
		return strconv.FormatBool(v.BoolValue)
	case *commonpb.AnyValue_IntValue:
		return strconv.FormatInt(v.IntValue, 10)
	case *commonpb.AnyValue_DoubleValue:
		return strconv.FormatFloat(v.DoubleValue, 'g', -1, 64)
	case *commonpb.AnyValue_BytesValue:
		return strconv.Itoa(len(v.BytesValue)) + " bytes"
	case *commonpb.AnyValue_KvlistValue:
		return "{" + r.pairs(v.KvlistValue.GetValues()) + "}"
	case *commonpb.AnyValue_ArrayValue:
		var items []string
		for _, item := range v.ArrayValue.GetValues() {
			items = append(items, r.text(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return value.GetStringValue()
}

func (r *receiver) pairs(attributes []*commonpb.KeyValue) string {
	var items []string
	for _, a := range attributes {
		items = append(items, a.GetKey()+"="+r.text(a.GetValue()))
	}
	return strings.Join(items, ", ")
}
