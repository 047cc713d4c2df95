package olm

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"maps"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

const (
	// anyNamespace stands for the one that OLM installs into, until the bundle is written.
	anyNamespace = "apphost-olm-any-namespace"
	// maxSize is that of the ConfigMap into which OLM v0 unpacks a bundle.
	maxSize = 1 << 20
)

var (
	// isSupported has the kinds that OLM installs from a bundle's files.
	isSupported = isA(
		manifest.CRD.String(), "Secret", "ConfigMap", "ServiceAccount", "Service",
		manifest.Role.String(), manifest.RoleBinding.String(), manifest.ClusterRole.String(), manifest.ClusterRoleBinding.String(),
		"PodDisruptionBudget.policy", "PriorityClass.scheduling.k8s.io", "NetworkPolicy.networking.k8s.io",
		"PrometheusRule.monitoring.coreos.com", "ServiceMonitor.monitoring.coreos.com", "VerticalPodAutoscaler.autoscaling.k8s.io",
		"ConsoleYAMLSample.console.openshift.io", "ConsoleQuickStart.console.openshift.io", "ConsoleCLIDownload.console.openshift.io",
		"ConsoleLink.console.openshift.io",
	)
	isWebhookConfiguration = isA(manifest.MutatingWebhooks.String(), manifest.ValidatingWebhooks.String())
	isDeployment           = isA(manifest.Deployment.String())
)

func dropUnsupported(c *contents) {
	for _, o := range c.take(func(o *manifest.Object) bool {
		return !isSupported(o) && !isDeployment(o) && !isWebhookConfiguration(o)
	}) {
		c.losef("%s is left out, as a bundle cannot have its kind", o)
	}
	for _, o := range c.take(func(o *manifest.Object) bool { return o.GetNamespace() != "" && o.GetNamespace() != anyNamespace }) {
		c.losef("%s is left out, as it belongs in namespace %s and a bundle has only its own", o, o.GetNamespace())
	}
}

// takeCertificates removes cert-manager's objects, for which OLM has its own certificates, and returns the Secrets that they would make.
func takeCertificates(c *contents) (secrets []string) {
	for _, o := range c.take(func(o *manifest.Object) bool { return o.GroupKind().Group == manifest.Certificate.Group }) {
		if name := manifest.IssuedSecret(o); name != "" {
			secrets = append(secrets, name)
		}
	}
	return secrets
}

// leaveNamespace readies an object for any namespace. What must name one gets the suggested one.
func leaveNamespace(c *contents, o *manifest.Object, suggested string) {
	o.SetNamespace("")
	delete(o.Object, "status")
	for _, annotations := range manifest.Maps(o.Object, "metadata", "annotations") {
		maps.DeleteFunc(annotations, func(key string, _ any) bool { return strings.HasPrefix(key, "cert-manager.io/inject-") })
		if len(annotations) == 0 {
			o.SetAnnotations(nil)
		}
	}
	if o.Is(manifest.RoleBinding) {
		for _, subject := range manifest.Maps(o.Object, "subjects", "*") {
			// It defaults to the binding's.
			maps.DeleteFunc(subject, func(key string, value any) bool { return key == "namespace" && value == anyNamespace })
		}
	}
	// OLM replaces these.
	for _, service := range manifest.ServiceReferences(o) {
		if service["namespace"] == anyNamespace {
			service["namespace"] = suggested
		}
	}
	if fixNamespace(&o.Unstructured, suggested) {
		c.losef("%s names the operator's namespace, so it is right only in %s", o, suggested)
	}
}

// fixNamespace puts a namespace in the place of anyNamespace throughout a value that encodes as JSON, and reports whether it was there.
func fixNamespace[T any](value *T, namespace string) bool {
	text, err := json.Marshal(value)
	if err != nil || !bytes.Contains(text, []byte(anyNamespace)) {
		return false
	}
	var fixed T
	if json.Unmarshal(bytes.ReplaceAll(text, []byte(anyNamespace), []byte(namespace)), &fixed) == nil {
		*value = fixed
	}
	return true
}

func compressedSize(files map[string][]byte) (size int) {
	for _, data := range files {
		size += len(data)
	}
	if size <= maxSize {
		// That is enough to know that it fits.
		return size
	}
	var all bytes.Buffer
	for _, data := range files {
		zip := gzip.NewWriter(&all)
		_, _ = zip.Write(data)
		_ = zip.Close()
	}
	return all.Len()
}
