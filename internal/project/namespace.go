package project

import (
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// InNamespace returns a copy in which the operator's own namespace, and no
// other, is replaced wherever the manifests refer to it. The new name is not
// checked, so a chart can pass a placeholder.
func (p *Project) InNamespace(namespace string) *Project {
	moved := p.Clone()
	moved.Namespace = namespace
	moved.Deployment.Namespace = namespace
	m := move{from: p.Namespace, to: namespace}
	for _, o := range moved.Objects {
		m.object(o)
	}
	return moved
}

type move struct{ from, to string }

func (m move) object(o *manifest.Object) {
	m.field(o, "metadata")
	for _, annotations := range manifest.Maps(o.Object, "metadata", "annotations") {
		for _, key := range []string{"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret"} {
			if value, ok := annotations[key].(string); ok && strings.HasPrefix(value, m.from+"/") {
				annotations[key] = m.to + strings.TrimPrefix(value, m.from)
			}
		}
	}
	switch {
	case o.Is(manifest.RoleBinding, manifest.ClusterRoleBinding):
		m.field(o, "subjects", "*")
	case o.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks):
		m.field(o, "webhooks", "*", "clientConfig", "service")
		// A webhook exempts its own namespace by name, so that its pod can start.
		for _, term := range manifest.Maps(o.Object, "webhooks", "*", "namespaceSelector", "matchExpressions", "*") {
			if term["key"] == "kubernetes.io/metadata.name" {
				eachString(term["values"], m.name)
			}
		}
	case o.Is(manifest.CRD):
		m.field(o, "spec", "conversion", "webhook", "clientConfig", "service")
	case o.Is(manifest.APIService):
		m.field(o, "spec", "service")
	case o.Is(manifest.Certificate):
		for _, spec := range manifest.Maps(o.Object, "spec") {
			eachString(spec["dnsNames"], m.host)
			if name, ok := spec["commonName"].(string); ok {
				spec["commonName"] = m.host(name)
			}
		}
	case o.GetKind() == "ServiceMonitor":
		for _, tls := range manifest.Maps(o.Object, "spec", "endpoints", "*", "tlsConfig") {
			if name, ok := tls["serverName"].(string); ok {
				tls["serverName"] = m.host(name)
			}
		}
		for _, selector := range manifest.Maps(o.Object, "spec", "namespaceSelector") {
			eachString(selector["matchNames"], m.name)
		}
	}
}

// field moves the "namespace" of each mapping at path.
func (m move) field(o *manifest.Object, path ...string) {
	for _, holder := range manifest.Maps(o.Object, path...) {
		if holder["namespace"] == m.from {
			holder["namespace"] = m.to
		}
	}
}

func (m move) name(name string) string {
	if name == m.from {
		return m.to
	}
	return name
}

// host moves a Service's DNS name: service.namespace[.svc[...]].
func (m move) host(host string) string {
	labels := strings.Split(host, ".")
	if len(labels) >= 2 && labels[1] == m.from && (len(labels) == 2 || labels[2] == "svc") {
		labels[1] = m.to
	}
	return strings.Join(labels, ".")
}

func eachString(list any, change func(string) string) {
	items, _ := list.([]any)
	for i, item := range items {
		if text, ok := item.(string); ok {
			items[i] = change(text)
		}
	}
}
