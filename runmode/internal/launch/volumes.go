package launch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/store"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
)

// volumes writes what the container would find mounted.
type volumes struct {
	pod         pod
	fs          *fileSystem
	plan        *Plan
	certificate certs.Pair
}

// contents is a volume's files by their paths in it, and where they come from.
type contents struct {
	files  map[string][]byte
	reason Reason
}

func (v volumes) mountAll(ctx context.Context, env []*setting) error {
	if err := os.MkdirAll(v.fs.private("/tmp"), 0o700); err != nil {
		return err
	}
	all := v.pod.project.Volumes()
	for _, mount := range v.pod.project.Container().VolumeMounts {
		mount.SubPath += expand(mount.SubPathExpr, env)
		i := slices.IndexFunc(all, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			return fmt.Errorf("its container mounts the volume %q, which the pod does not have", mount.Name)
		}
		volume := all[i]
		if volume.HostPath != nil {
			continue
		}
		if err := v.mount(ctx, mount, volume); err != nil {
			return fmt.Errorf("the volume %q: %w", mount.Name, err)
		}
	}
	return nil
}

func (v volumes) mount(ctx context.Context, mount corev1.VolumeMount, volume corev1.Volume) error {
	if v.fs.given[path.Clean(mount.MountPath)] != "" {
		return nil
	}
	content := &contents{files: map[string][]byte{}, reason: Reason{Mounted, fmt.Sprintf("it stands for the volume %q, and starts empty", volume.Name)}}
	for _, source := range projections(volume) {
		if err := v.project(ctx, source, mount, content); err != nil {
			return err
		}
	}
	target := v.fs.private(mount.MountPath)
	v.fs.mount(mount.MountPath, target, content.reason)
	write := func(containerPath string, data []byte) error {
		if volume.ConfigMap != nil {
			v.fs.configFiles = append(v.fs.configFiles, path.Clean(containerPath))
		}
		return store.WriteFile(v.fs.private(containerPath), data)
	}
	if data, isFile := content.files[mount.SubPath]; isFile {
		return write(mount.MountPath, data)
	}
	// A key that has left the ConfigMap must leave the folder. Scratch space lasts, as it does in a pod.
	if len(content.files) > 0 && !v.holdsMounts(mount.MountPath) {
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(content.files)) {
		if rel, inside := strings.CutPrefix(name, mount.SubPath+"/"); inside || mount.SubPath == "" {
			if err := write(path.Join(mount.MountPath, rel), content.files[name]); err != nil {
				return err
			}
		}
	}
	return os.MkdirAll(target, 0o700)
}

func (v volumes) holdsMounts(dir string) bool {
	return slices.ContainsFunc(v.pod.project.Container().VolumeMounts, func(m corev1.VolumeMount) bool {
		return strings.HasPrefix(path.Clean(m.MountPath), path.Clean(dir)+"/")
	})
}

// projections gives every kind of volume that has contents the one shape.
func projections(v corev1.Volume) []corev1.VolumeProjection {
	switch {
	case v.Projected != nil:
		return v.Projected.Sources
	case v.ConfigMap != nil:
		return []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items, Optional: v.ConfigMap.Optional,
		}}}
	case v.Secret != nil:
		return []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: v.Secret.SecretName}, Items: v.Secret.Items, Optional: v.Secret.Optional,
		}}}
	case v.DownwardAPI != nil:
		return []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.DownwardAPI.Items}}}
	}
	return nil
}

func (v volumes) project(ctx context.Context, source corev1.VolumeProjection, mount corev1.VolumeMount, into *contents) error {
	var kind, name string
	var items []corev1.KeyToPath
	var optional *bool
	switch {
	case source.ConfigMap != nil:
		kind, name, items, optional = "ConfigMap", source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional
	case source.Secret != nil:
		kind, name, items, optional = "Secret", source.Secret.Name, source.Secret.Items, source.Secret.Optional
	case source.DownwardAPI != nil:
		v.projectFields(source.DownwardAPI.Items, into)
		return nil
	default:
		return nil
	}
	data, err := v.pod.data(ctx, kind, name)
	if err != nil {
		return err
	}
	into.reason = Reason{Mounted, "it holds the " + kind + " " + name}
	switch {
	case kind == "Secret" && v.issuedByCertManager(name):
		data = v.useCertificate(mount, into, "cert-manager would issue the Secret "+name)
	case kind == "Secret" && isEmpty(data) && certWords.MatchString(mount.MountPath+" "+name):
		data = v.useCertificate(mount, into, "the Secret "+name+" is empty or missing, and is named as a certificate is")
		if mount.SubPath == "" && len(items) == 0 {
			v.plan.OwnCertificates[name] = v.fs.private(mount.MountPath)
		}
	case data == nil && v.pod.cluster != nil && !ptr.Deref(optional, false):
		v.plan.warnf("%s is empty, as the %s %s/%s is in neither the manifests nor the cluster: create it, or use runmode.WithFile",
			mount.MountPath, kind, v.pod.project.Namespace, name)
	}
	if len(items) == 0 {
		maps.Copy(into.files, data)
	}
	for _, item := range items {
		if value, found := data[item.Key]; found {
			into.files[item.Path] = value
		}
	}
	return nil
}

func (v volumes) projectFields(items []corev1.DownwardAPIVolumeFile, into *contents) {
	into.reason = Reason{Mounted, "it holds the fields that a pod would have"}
	for _, item := range items {
		var value string
		if item.FieldRef != nil {
			value = v.pod.field(item.FieldRef.FieldPath)
		} else if item.ResourceFieldRef != nil {
			value, _ = v.pod.resource(item.ResourceFieldRef)
		}
		into.files[item.Path] = []byte(value)
	}
}

func (v volumes) useCertificate(mount corev1.VolumeMount, into *contents, evidence string) map[string][]byte {
	into.reason = Reason{Certificate, "it holds the run's certificate, since " + evidence}
	if mount.SubPath == "" {
		v.fs.certDirs = append(v.fs.certDirs, path.Clean(mount.MountPath))
	}
	return certificateFiles(v.certificate)
}

// isEmpty holds too for a Secret of the TLS type, which must have its keys before it has a certificate.
func isEmpty(data map[string][]byte) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(data)), func(value []byte) bool { return len(value) > 0 })
}

var certWords = regexp.MustCompile(`cert|tls|webhook`)

func (v volumes) issuedByCertManager(secret string) bool {
	return slices.ContainsFunc(manifest.Select(v.pod.project.Objects, manifest.Certificate), func(o *manifest.Object) bool {
		return manifest.IssuedSecret(o) == secret
	})
}
