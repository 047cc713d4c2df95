package olm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/wire"
)

const (
	// certificateFolder is where OLM mounts a webhook server's certificate. It is also controller-runtime's default.
	certificateFolder = "/tmp/k8s-webhook-server/serving-certs"
	namespaceVariable = "OLM_INSTALL_NAMESPACE"
)

type deployment struct {
	Name   string                `json:"name"`
	Labels map[string]string     `json:"label,omitempty"`
	Spec   appsv1.DeploymentSpec `json:"spec"`
}

func takeDeployments(c *contents) (all []*deployment, err error) {
	for _, o := range c.take(isDeployment) {
		typed, err := manifest.As[appsv1.Deployment](o)
		if err != nil {
			return nil, err
		}
		all = append(all, &deployment{Name: typed.Name, Labels: typed.Labels, Spec: typed.Spec})
	}
	return all, nil
}

func (d *deployment) account() string {
	return cmp.Or(d.Spec.Template.Spec.ServiceAccountName, "default")
}

// service is the one that OLM makes for a Deployment's webhooks.
func (d *deployment) service() string { return strings.ReplaceAll(d.Name, ".", "-") + "-service" }

func (d *deployment) containers() (all []*corev1.Container) {
	pod := &d.Spec.Template.Spec
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// useOLMCertificates puts the certificate that OLM gives a webhook server in the place of those that cert-manager would have issued.
func (d *deployment) useOLMCertificates(c *contents, issued []string, servesWebhooks bool) {
	pod := &d.Spec.Template.Spec
	if servesWebhooks {
		d.unmount(certificateFolder)
	}
	for _, volume := range pod.Volumes {
		switch secret := volume.Secret; {
		case secret == nil || !slices.Contains(issued, secret.SecretName):
		case servesWebhooks:
			secret.SecretName = d.service() + "-cert"
			for i := range secret.Items {
				if secret.Items[i].Key == "ca.crt" {
					secret.Items[i].Key = "olmCAKey"
				}
			}
		default:
			c.losef("Deployment %s mounts the Secret %s, which cert-manager would have made: create it yourself", d.Name, secret.SecretName)
		}
	}
}

// unmount frees a folder, and removes the volumes that this leaves unused.
func (d *deployment) unmount(folder string) {
	var freed, used []string
	for _, container := range d.containers() {
		container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
			if path.Clean(mount.MountPath) == folder {
				freed = append(freed, mount.Name)
				return true
			}
			used = append(used, mount.Name)
			return false
		})
	}
	pod := &d.Spec.Template.Spec
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool {
		return slices.Contains(freed, v.Name) && !slices.Contains(used, v.Name)
	})
}

// followNamespace has the kubelet put the pod's namespace wherever a container's arguments and variables name the operator's.
func (d *deployment) followNamespace(c *contents, suggested string) error {
	for _, container := range d.containers() {
		named := false
		err := wire.EachText(container, func(text string) (string, error) {
			named = named || strings.Contains(text, anyNamespace)
			return strings.ReplaceAll(text, anyNamespace, "$("+namespaceVariable+")"), nil
		})
		if err != nil {
			return err
		}
		if named {
			source := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}
			container.Env = slices.Insert(container.Env, 0, corev1.EnvVar{Name: namespaceVariable, ValueFrom: source})
		}
	}
	if fixNamespace(d, suggested) {
		c.losef("Deployment %s names the operator's namespace outside its arguments and variables, so it is right only in %s", d.Name, suggested)
	}
	return nil
}
