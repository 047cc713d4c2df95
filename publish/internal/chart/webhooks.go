package chart

import (
	"bytes"
	"encoding/base64"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// clients returns the mappings of an object that say how the API server reaches a server, and whom it trusts.
func clients(t *template) []object {
	switch {
	case t.Is(manifest.MutatingWebhooks, manifest.ValidatingWebhooks):
		return manifest.Maps(t.fields, "webhooks", "*", "clientConfig")
	case t.Is(manifest.CRD):
		return manifest.Maps(t.fields, "spec", "conversion", "webhook", "clientConfig")
	case t.Is(manifest.APIService):
		return manifest.Maps(t.fields, "spec")
	}
	return nil
}

// dropOthersFields leaves out what a controller will write. Under server-side apply
// an upgrade would conflict with it, and otherwise undo it.
func dropOthersFields(templates []*template) {
	for _, t := range templates {
		if t.Is(manifest.ClusterRole) && t.fields["aggregationRule"] != nil {
			delete(t.fields, "rules")
		}
		for _, client := range clients(t) {
			pem, _ := base64.StdEncoding.DecodeString(textAt(client, "caBundle"))
			if !bytes.Contains(pem, []byte("-----BEGIN")) || textAt(t.fields, "metadata", "annotations", injectCA) != "" {
				delete(client, "caBundle")
			}
		}
	}
}

// selectsPod reports whether a mapping of labels is not empty and matches the operator's pod.
func selectsPod(op *bundle.Operator, holder object, path ...string) bool {
	want := labels.Set{}
	for _, selector := range manifest.Maps(holder, path...) {
		for key, value := range selector {
			want[key] = fmt.Sprint(value)
		}
	}
	return len(want) > 0 && want.AsSelector().Matches(labels.Set(op.Deployment.Spec.Template.Labels))
}

// servedBy reports whether a client calls the operator's own pod, and through which Service.
func servedBy(set *templateSet, op *bundle.Operator, client object) (*template, bool) {
	if textAt(client, "service", "namespace") != yamlgen.ReleaseNamespace {
		return nil, false
	}
	service := set.find("Service", yamlgen.ReleaseNamespace, textAt(client, "service", "name"))
	return service, service != nil && selectsPod(op, service.fields, "spec", "selector")
}

// webhookPorts returns the pod's ports that the API server calls, and the Services in front of them.
func webhookPorts(set *templateSet, op *bundle.Operator) (ports list, services map[*template]bool) {
	services, seen := map[*template]bool{}, map[any]bool{}
	for _, t := range set.templates {
		for _, client := range clients(t) {
			service, ok := servedBy(set, op, client)
			if !ok {
				continue
			}
			services[service] = true
			called := child(client, "service")["port"]
			if called == nil {
				called = 443
			}
			for _, port := range manifest.Maps(service.fields, "spec", "ports", "*") {
				if target := targetPort(port); fmt.Sprint(port["port"]) == fmt.Sprint(called) && !seen[fmt.Sprint(target)] {
					seen[fmt.Sprint(target)], ports = true, append(ports, object{"port": target, "protocol": "TCP"})
				}
			}
		}
	}
	return ports, services
}

func targetPort(port object) any {
	if target := port["targetPort"]; target != nil {
		return target
	}
	return port["port"]
}
