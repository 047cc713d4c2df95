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
	"github.com/operatorhost/operatorhost/internal/model"
)

func (d *deriver) resolveEnv(ctx context.Context) error {
	for _, from := range d.container.EnvFrom {
		var data map[string][]byte
		var err error
		if ref := from.ConfigMapRef; ref != nil {
			data, err = d.required(ctx, "ConfigMap", ref.Name, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			data, err = d.required(ctx, "Secret", ref.Name, ref.Optional)
		}
		if err != nil {
			return fmt.Errorf("envFrom: %w", err)
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			d.setEnv(from.Prefix+key, string(data[key]))
		}
	}
	for _, v := range d.container.Env {
		if i := slices.IndexFunc(d.Env, func(own corev1.EnvVar) bool { return own.Name == v.Name }); i >= 0 {
			// Set here as well as below, since later variables may refer to it.
			d.setEnv(v.Name, d.Env[i].Value)
			continue
		}
		value, found, err := d.value(ctx, v)
		if err != nil {
			return fmt.Errorf("the variable %s: %w, or set it with runmode.WithEnv", v.Name, err)
		}
		if found {
			d.setEnv(v.Name, value)
		}
	}
	for _, v := range d.Env {
		d.setEnv(v.Name, v.Value)
	}
	for _, s := range d.env {
		s.pinned = model.HasEnv(d.Env, s.name) || slices.Contains(d.References, s.name)
	}
	return nil
}

func (d *deriver) value(ctx context.Context, v corev1.EnvVar) (value string, found bool, err error) {
	switch from := v.ValueFrom; {
	case from == nil:
		return expand(v.Value, d.env), true, nil
	case from.FieldRef != nil:
		return d.field(from.FieldRef.FieldPath), true, nil
	case from.ResourceFieldRef != nil:
		value, found = d.resource(from.ResourceFieldRef)
		return value, found, nil
	case from.ConfigMapKeyRef != nil:
		return d.key(ctx, "ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	case from.SecretKeyRef != nil:
		return d.key(ctx, "Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	}
	d.warnf("the variable %s comes from a source that only a pod has, and is left unset", v.Name)
	return "", false, nil
}

func (d *deriver) key(ctx context.Context, kind, name, key string, optional *bool) (string, bool, error) {
	data, err := d.required(ctx, kind, name, optional)
	value, found := data[key]
	if err == nil && !found && !ptr.Deref(optional, false) {
		err = fmt.Errorf("the %s %s/%s has no key %q: add it", kind, d.Project.Namespace, name, key)
	}
	return string(value), found, err
}

func (d *deriver) required(ctx context.Context, kind, name string, optional *bool) (map[string][]byte, error) {
	data, err := d.data(ctx, kind, name)
	if err == nil && data == nil && !ptr.Deref(optional, false) {
		err = fmt.Errorf("the %s %s/%s is in neither the manifests nor the cluster: create it", kind, d.Project.Namespace, name)
	}
	return data, err
}

// data prefers the manifests, since the cluster's copy may be a deployed operator's. It returns nil if neither has one.
func (d *deriver) data(ctx context.Context, kind, name string) (map[string][]byte, error) {
	for _, o := range manifest.Select(d.Project.Objects, manifest.ConfigMap, manifest.Secret) {
		if o.GetKind() == kind && o.GetName() == name && o.GetNamespace() == d.Project.Namespace {
			return Data(o)
		}
	}
	return d.Cluster(ctx, kind, name)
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

// field answers the downward API for a pod that does not exist.
func (d *deriver) field(path string) string {
	pod := d.Project.Deployment.Spec.Template
	name, key, keyed := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	switch name {
	case "metadata.name":
		return d.Project.Deployment.Name + "-local"
	case "metadata.namespace":
		return d.Project.Namespace
	case "metadata.uid":
		return "00000000-0000-0000-0000-000000000000"
	case "spec.nodeName":
		return "local"
	case "spec.serviceAccountName":
		return pod.Spec.ServiceAccountName
	case "status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs":
		return loopback
	}
	pairs := pod.Labels
	if name == "metadata.annotations" {
		pairs = pod.Annotations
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

func (d *deriver) resource(ref *corev1.ResourceFieldSelector) (string, bool) {
	kind, name, _ := strings.Cut(ref.Resource, ".")
	list := d.container.Resources.Requests
	if kind == "limits" {
		list = d.container.Resources.Limits
	}
	quantity, set := list[corev1.ResourceName(name)]
	divisor := 1.0
	if !ref.Divisor.IsZero() {
		divisor = float64(ref.Divisor.MilliValue()) / 1000
	}
	return strconv.FormatFloat(math.Ceil(float64(quantity.MilliValue())/1000/divisor-1e-9), 'f', 0, 64), set
}
