package bundle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Config is a ConfigMap or a Secret, in the namespace of a pod that reads it.
type Config struct{ Kind, Name string }

func (c Config) String() string { return c.Kind + " " + c.Name }

// Read is one of a pod's references.
type Read struct {
	Config
	Optional bool
}

// Reads are the references of one pod.
type Reads []Read

// Has reports whether the pod reads an object.
func (all Reads) Has(kind, name string) bool {
	return slices.ContainsFunc(all, func(r Read) bool { return r.Config == Config{kind, name} })
}

// ReadsOf finds the ConfigMaps and Secrets in a pod's volumes and variables.
func ReadsOf(pod map[string]any) (all Reads) {
	note := func(kind, key string, path ...string) {
		for _, ref := range manifest.Maps(pod, path...) {
			name, _ := ref[key].(string)
			all = append(all, Read{Config{kind, name}, ref["optional"] == true})
		}
	}
	note("Secret", "secretName", "volumes", "*", "secret")
	note("ConfigMap", "name", "volumes", "*", "configMap")
	for _, source := range []struct{ kind, key string }{{"ConfigMap", "configMap"}, {"Secret", "secret"}} {
		note(source.kind, "name", "volumes", "*", "projected", "sources", "*", source.key)
		for _, containers := range []string{"containers", "initContainers"} {
			note(source.kind, "name", containers, "*", "envFrom", "*", source.key+"Ref")
			note(source.kind, "name", containers, "*", "env", "*", "valueFrom", source.key+"KeyRef")
		}
	}
	return all
}

// ServingAnnotation on a Service asks OpenShift for a Secret with its certificate.
const ServingAnnotation = "service.beta.openshift.io/serving-cert-secret-name"

// inEveryNamespace are put there by Kubernetes, and by OpenShift.
var inEveryNamespace = []Config{{"ConfigMap", "kube-root-ca.crt"}, {"ConfigMap", "openshift-service-ca.crt"}}

// Lack is what an operator's pod cannot start without, and no item provides.
type Lack struct {
	Operator string
	Configs  []Config
}

// Lacks are at most one for each operator.
type Lacks []Lack

// FindLacks takes items that are not yet wired, since wiring adds references to the parameters' Secrets.
func FindLacks(items []*Item) (all Lacks) {
	for _, item := range items {
		if !item.Workload {
			continue
		}
		lack := Lack{Operator: item.Owners[0].Name}
		known := slices.Concat(inEveryNamespace, provided(items, item.GetNamespace()))
		for _, pod := range PodSpecs(item.Object) {
			for _, read := range ReadsOf(pod) {
				if !read.Optional && !slices.Contains(known, read.Config) && !slices.Contains(lack.Configs, read.Config) {
					lack.Configs = append(lack.Configs, read.Config)
				}
			}
		}
		all = append(all, lack)
	}
	return all
}

// provided returns what the items are, or ask a certificate's issuer for, in a namespace.
func provided(items []*Item, namespace string) (configs []Config) {
	for _, item := range items {
		switch {
		case item.GetNamespace() != namespace:
		case item.Is(manifest.ConfigMap, manifest.Secret):
			configs = append(configs, Config{item.GetKind(), item.GetName()})
		case item.Is(manifest.Certificate):
			configs = append(configs, Config{"Secret", manifest.IssuedSecret(item.Object)})
		case item.Is(manifest.Service):
			configs = append(configs, Config{"Secret", item.GetAnnotations()[ServingAnnotation]})
		}
	}
	return configs
}

// Warnings passes over what a format has added by itself.
func (all Lacks) Warnings(added func(Config) bool) (warnings []string) {
	for _, lack := range all {
		var names []string
		for _, config := range lack.Configs {
			if !added(config) {
				names = append(names, config.String())
			}
		}
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf("operator %q: its pod cannot start without what the manifests do not have (%s): "+
				"add it to them, or see that something else creates it in the operator's namespace", lack.Operator, strings.Join(names, ", ")))
		}
	}
	return warnings
}
