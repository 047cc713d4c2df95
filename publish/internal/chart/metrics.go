package chart

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

var metricsAddress = regexp.MustCompile(`(?i)^-*metrics[-_]((bind|listen)[-_])?addr(ess)?$`)

// metricsLabel is how the chart's ServiceMonitor finds its Service.
const metricsLabel = "operatorhost.dev/metrics"

// declareMetrics switches the manifests' own Service and ServiceMonitor, or else adds
// them, switched off. It returns the pod's port.
func declareMetrics(d *draft, w *workload, webhooks map[*template]bool) any {
	op := w.op
	values := valuesOf(op, "metrics")
	service, port := metricsService(d.templateSet, op)
	monitors := slices.DeleteFunc(d.owned(op), func(t *template) bool { return t.GetKind() != "ServiceMonitor" })
	monitored := values.to("serviceMonitor", "enabled")
	number := metricsPort(op)

	if service == nil {
		enabled := d.declare(values.to("service", "enabled"), false, aSwitch, "Adds a Service for the operator's metrics.")
		term := d.declare(values.to("port"), number, aCount.implied(),
			"The pod's metrics port. If the operator serves none by default, switch that on in extraArgs.")
		if p := w.ports.movable(number); p != nil {
			// It follows the pod's port until it is changed.
			term = fmt.Sprintf("(ternary (%s) %s (eq (int %[2]s) %d))", p.term, term, number)
		}
		if len(monitors) == 0 {
			enabled = anyOf(enabled, monitored.ref())
		}
		selector := object{}
		for key, value := range op.Deployment.Spec.Template.Labels {
			selector[key] = value
		}
		port = object{"name": "metrics", "port": yamlgen.Expr("int " + term)}
		service = d.add(op, "v1", "Service", d.freeName("Service", op.Name, "metrics"), enabled, object{"spec": object{"selector": selector, "ports": list{port}}})
	} else if !webhooks[service] {
		service.require(d.declare(values.to("service", "enabled"), true, aSwitch, fmt.Sprintf("Installs Service %s.", service.name)))
	}

	enabled := d.declare(monitored, len(monitors) > 0, aSwitch, "Has Prometheus Operator scrape the metrics. Its CRDs must be in the cluster.")
	for _, monitor := range monitors {
		monitor.require(enabled)
		d.unmonitored.set(monitored, false)
	}
	if len(monitors) > 0 {
		return targetPort(port)
	}
	scheme := "http"
	if port["name"] == "https" || number == 8443 {
		scheme = "https"
	}
	term := d.declare(values.to("serviceMonitor", "scheme"), scheme, oneOf("http", "https"), "With https, Prometheus presents its ServiceAccount's token.")
	tls := d.declare(values.to("serviceMonitor", "tlsConfig"), object{"insecureSkipVerify": true}, aMapping,
		"For https. The default suits an operator that signs its own metrics certificate.")
	secure := fmt.Sprintf(`eq %s "https"`, term)
	endpoint := object{
		"path": "/metrics", "scheme": yamlgen.Expr(term),
		"bearerTokenFile": yamlgen.Optional{If: secure, Value: "/var/run/secrets/kubernetes.io/serviceaccount/token"},
		"tlsConfig":       yamlgen.Optional{If: secure, Value: d.structure(tls).Value},
	}
	if name := textAt(port, "name"); name != "" {
		endpoint["port"] = name
	} else {
		endpoint["targetPort"] = targetPort(port)
	}
	child(service.fields, "metadata", "labels")[metricsLabel] = yamlgen.Optional{If: enabled, Value: op.Name}
	d.add(op, "monitoring.coreos.com/v1", "ServiceMonitor", d.freeName("ServiceMonitor", op.Name, "metrics"), enabled, object{"spec": object{
		"selector": object{"matchLabels": object{metricsLabel: op.Name}}, "endpoints": list{endpoint},
	}})
	return targetPort(port)
}

// metricsService finds the manifests' own, and its port.
func metricsService(set *templateSet, op *bundle.Operator) (*template, object) {
	scraped := map[string]bool{}
	for _, t := range set.owned(op) {
		if t.GetKind() == "ServiceMonitor" {
			for _, endpoint := range manifest.Maps(t.fields, "spec", "endpoints", "*") {
				scraped[textAt(endpoint, "port")] = true
			}
		}
	}
	for _, t := range set.owned(op, manifest.Service) {
		for _, port := range manifest.Maps(t.fields, "spec", "ports", "*") {
			name := textAt(port, "name")
			if (strings.Contains(t.name+" "+name, "metrics") || name != "" && scraped[name]) && selectsPod(op, t.fields, "spec", "selector") {
				return t, port
			}
		}
	}
	return nil, nil
}

func metricsPort(op *bundle.Operator) int {
	if _, port, err := net.SplitHostPort(setting(op, metricsAddress)); err == nil {
		if number, err := strconv.Atoi(port); err == nil && number > 0 {
			return number
		}
	}
	for _, port := range op.Container().Ports {
		if strings.Contains(port.Name, "metrics") {
			return int(port.ContainerPort)
		}
	}
	// controller-runtime's default.
	return 8080
}
