package launch

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
)

// pod answers what the kubelet would for a pod that does not exist.
type pod struct {
	project *project.Project
	// cluster is Input.Cluster.
	cluster func(ctx context.Context, kind, name string) (map[string][]byte, error)
}

func (p pod) value(ctx context.Context, from *corev1.EnvVarSource) (value string, found bool, err error) {
	switch {
	case from.FieldRef != nil:
		return p.field(from.FieldRef.FieldPath), true, nil
	case from.ResourceFieldRef != nil:
		value, found = p.resource(from.ResourceFieldRef)
		return value, found, nil
	case from.ConfigMapKeyRef != nil:
		return p.key(ctx, "ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	case from.SecretKeyRef != nil:
		return p.key(ctx, "Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	}
	return "", false, nil
}

func (p pod) key(ctx context.Context, kind, name, key string, optional *bool) (string, bool, error) {
	data, err := p.texts(ctx, kind, name, optional)
	value, found := data[key]
	switch {
	case err != nil || found:
	case p.cluster == nil:
		return described(kind, name), true, nil
	case !ptr.Deref(optional, false):
		err = fmt.Errorf("the %s %s/%s has no key %q: add it", kind, p.project.Namespace, name, key)
	}
	return value, found, err
}

func described(kind, name string) string { return "<from the " + kind + " " + name + ">" }

func (p pod) allOf(ctx context.Context, from corev1.EnvFromSource) (map[string]string, error) {
	if ref := from.ConfigMapRef; ref != nil {
		return p.texts(ctx, "ConfigMap", ref.Name, ref.Optional)
	}
	if ref := from.SecretRef; ref != nil {
		return p.texts(ctx, "Secret", ref.Name, ref.Optional)
	}
	return nil, nil
}

// texts returns a ConfigMap or a Secret as values for variables.
func (p pod) texts(ctx context.Context, kind, name string, optional *bool) (map[string]string, error) {
	data, err := p.data(ctx, kind, name)
	switch {
	case err != nil || data != nil:
	case p.cluster == nil:
		return map[string]string{"*": described(kind, name)}, nil
	case !ptr.Deref(optional, false):
		err = fmt.Errorf("the %s %s/%s is in neither the manifests nor the cluster: create it", kind, p.project.Namespace, name)
	}
	texts := map[string]string{}
	for key, value := range data {
		texts[key] = string(value)
		if p.cluster == nil && kind == "Secret" {
			texts[key] = described(kind, name)
		}
	}
	return texts, err
}

// data prefers the manifests, since the cluster's copy may be a deployed operator's. It returns nil if neither has one.
func (p pod) data(ctx context.Context, kind, name string) (map[string][]byte, error) {
	for _, o := range manifest.Select(p.project.Objects, manifest.ConfigMap, manifest.Secret) {
		if o.GetKind() == kind && o.GetName() == name && o.GetNamespace() == p.project.Namespace {
			return Data(o)
		}
	}
	if p.cluster == nil {
		return nil, nil
	}
	return p.cluster(ctx, kind, name)
}

func isKnownWithoutPod(field string) bool {
	return !strings.HasPrefix(field, "status.") && !slices.Contains([]string{"metadata.name", "metadata.uid", "spec.nodeName"}, field)
}

// Data returns the contents of a ConfigMap or a Secret.
func Data(o *manifest.Object) (map[string][]byte, error) {
	data := map[string][]byte{}
	var text map[string]string
	if o.Is(manifest.Secret) {
		secret, err := manifest.As[corev1.Secret](o)
		if err != nil {
			return nil, err
		}
		maps.Copy(data, secret.Data)
		text = secret.StringData
	} else {
		config, err := manifest.As[corev1.ConfigMap](o)
		if err != nil {
			return nil, err
		}
		maps.Copy(data, config.BinaryData)
		text = config.Data
	}
	for key, value := range text {
		data[key] = []byte(value)
	}
	return data, nil
}

// PodName is what the downward API tells a local process that its pod is called.
func PodName(p *project.Project) string { return p.Deployment.Name + "-local" }

// field answers the downward API.
func (p pod) field(path string) string {
	template := p.project.Deployment.Spec.Template
	name, key, keyed := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	switch name {
	case "metadata.name":
		return PodName(p.project)
	case "metadata.namespace":
		return p.project.Namespace
	case "metadata.uid":
		return "00000000-0000-0000-0000-000000000000"
	case "spec.nodeName":
		return "local"
	case "spec.serviceAccountName":
		return template.Spec.ServiceAccountName
	case "status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs":
		return loopback
	}
	pairs := template.Labels
	if name == "metadata.annotations" {
		pairs = template.Annotations
	}
	if keyed {
		return pairs[key]
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		lines = append(lines, key+"="+strconv.Quote(pairs[key]))
	}
	return strings.Join(lines, "\n")
}

func (p pod) resource(ref *corev1.ResourceFieldSelector) (string, bool) {
	kind, name, _ := strings.Cut(ref.Resource, ".")
	list := p.project.Container().Resources.Requests
	if kind == "limits" {
		list = p.project.Container().Resources.Limits
	}
	quantity, set := list[corev1.ResourceName(name)]
	divisor := 1.0
	if !ref.Divisor.IsZero() {
		divisor = float64(ref.Divisor.MilliValue()) / 1000
	}
	return strconv.FormatFloat(math.Ceil(float64(quantity.MilliValue())/1000/divisor-1e-9), 'f', 0, 64), set
}
