package launch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/store"
)

// local returns the place under Root of a path in the container.
func (d *deriver) local(containerPath string) string {
	return filepath.Join(d.Root, filepath.FromSlash(path.Clean("/"+containerPath)))
}

func (d *deriver) mountVolumes(ctx context.Context) error {
	if err := os.MkdirAll(d.local("/tmp"), 0o700); err != nil {
		return err
	}
	volumes := d.Project.Volumes()
	for _, mount := range d.container.VolumeMounts {
		i := slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			return fmt.Errorf("its container mounts the volume %q, which the pod does not have", mount.Name)
		}
		if _, replaced := d.Files[path.Clean(mount.MountPath)]; replaced || volumes[i].HostPath != nil {
			continue
		}
		if err := d.mount(ctx, mount, volumes[i]); err != nil {
			return fmt.Errorf("the volume %q: %w", mount.Name, err)
		}
	}
	for containerPath, text := range d.Texts {
		d.mounts[containerPath] = d.local(containerPath)
		if err := store.WriteFile(d.local(containerPath), []byte(text)); err != nil {
			return err
		}
	}
	return d.standIn()
}

// standIn maps the AppHost's files. One that lies in a mounted folder is copied there too, for a program that is given the folder.
func (d *deriver) standIn() error {
	for containerPath, local := range d.Files {
		if inside, mounted := d.mapPath(containerPath); mounted {
			if data, err := os.ReadFile(local); err == nil {
				if err := store.WriteFile(inside, data); err != nil {
					return err
				}
			}
		}
	}
	maps.Copy(d.mounts, d.Files)
	return nil
}

func (d *deriver) mount(ctx context.Context, mount corev1.VolumeMount, volume corev1.Volume) error {
	files := map[string][]byte{}
	for _, source := range projections(volume) {
		if err := d.project(ctx, source, mount, files); err != nil {
			return err
		}
	}
	target := d.local(mount.MountPath)
	d.mounts[path.Clean(mount.MountPath)] = target
	subPath := mount.SubPath + expand(mount.SubPathExpr, d.env)
	if data, isFile := files[subPath]; isFile {
		return store.WriteFile(target, data)
	}
	// A key that has left the ConfigMap must leave the folder. Scratch space lasts, as it does in a pod.
	if len(files) > 0 && !d.holdsMounts(mount.MountPath) {
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	for name, data := range files {
		if rel, inside := strings.CutPrefix(name, subPath+"/"); inside || subPath == "" {
			if err := store.WriteFile(d.local(path.Join(mount.MountPath, rel)), data); err != nil {
				return err
			}
		}
	}
	return os.MkdirAll(target, 0o700)
}

func (d *deriver) holdsMounts(dir string) bool {
	return slices.ContainsFunc(d.container.VolumeMounts, func(m corev1.VolumeMount) bool {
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

func (d *deriver) project(ctx context.Context, source corev1.VolumeProjection, mount corev1.VolumeMount, files map[string][]byte) error {
	var kind, name string
	var items []corev1.KeyToPath
	var optional *bool
	switch {
	case source.ConfigMap != nil:
		kind, name, items, optional = "ConfigMap", source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional
	case source.Secret != nil:
		kind, name, items, optional = "Secret", source.Secret.Name, source.Secret.Items, source.Secret.Optional
	case source.DownwardAPI != nil:
		for _, item := range source.DownwardAPI.Items {
			var value string
			if item.FieldRef != nil {
				value = d.field(item.FieldRef.FieldPath)
			} else if item.ResourceFieldRef != nil {
				value, _ = d.resource(item.ResourceFieldRef)
			}
			files[item.Path] = []byte(value)
		}
		return nil
	default:
		return nil
	}
	var data map[string][]byte
	var err error
	issued := kind == "Secret" && d.issuedByCertManager(name)
	if !issued {
		if data, err = d.data(ctx, kind, name); err != nil {
			return err
		}
	}
	if issued || (kind == "Secret" && len(data) == 0 && certWords.MatchString(mount.MountPath+" "+name)) {
		data = map[string][]byte{"tls.crt": d.Certificate.Cert, "tls.key": d.Certificate.Key, "ca.crt": d.Certificate.Cert}
		if mount.SubPath == "" {
			d.certDirs = append(d.certDirs, path.Clean(mount.MountPath))
		}
	}
	if data == nil && !ptr.Deref(optional, false) {
		d.warnf("%s is empty, as the %s %s/%s is in neither the manifests nor the cluster: create it, or use runmode.WithFile",
			mount.MountPath, kind, d.Project.Namespace, name)
	}
	if len(items) == 0 {
		maps.Copy(files, data)
	}
	for _, item := range items {
		if value, found := data[item.Key]; found {
			files[item.Path] = value
		}
	}
	return nil
}

var certWords = regexp.MustCompile(`cert|tls|webhook`)

func (d *deriver) issuedByCertManager(secret string) bool {
	return slices.ContainsFunc(manifest.Select(d.Project.Objects, manifest.Certificate), func(o *manifest.Object) bool {
		name, _, _ := unstructured.NestedString(o.Object, "spec", "secretName")
		return name == secret
	})
}

// mapPaths points settings that name a mounted path at its local copy, and passes a flag whose default does.
func (d *deriver) mapPaths() {
	for _, name := range slices.Sorted(maps.Keys(d.Help)) {
		if _, mounted := d.mapPath(d.Help[name].Default); mounted && find(d.args, name) == nil {
			d.setFlag(name, d.Help[name].Default)
		}
	}
	for _, s := range d.settings() {
		if local, mounted := d.mapPath(s.value); mounted {
			s.set(local)
		}
	}
}

func (d *deriver) mapPath(value string) (string, bool) {
	if !path.IsAbs(value) || strings.HasPrefix(value, d.Root) {
		return "", false
	}
	for dir := path.Clean(value); dir != "/"; dir = path.Dir(dir) {
		if local, mounted := d.mounts[dir]; mounted {
			return filepath.Join(local, filepath.FromSlash(strings.TrimPrefix(path.Clean(value), dir))), true
		}
	}
	return "", false
}
