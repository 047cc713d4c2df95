package install

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
)

// defaultCertDir is controller-runtime's.
const defaultCertDir = "/tmp/k8s-webhook-server/serving-certs"

// certificatePlan says where a pod gets the run's certificate. It has no secrets for an operator that brings its own.
type certificatePlan struct {
	secrets []string
	// mount says that the pod has no volume for the one secret.
	mount bool
}

// planCertificate stands in for cert-manager, or for whoever was to make the Secret that the pod mounts.
func planCertificate(v *source.Version) (plan certificatePlan) {
	p := v.InPod
	for _, o := range manifest.Select(p.Objects, manifest.Certificate) {
		if name := manifest.IssuedSecret(o); name != "" && o.GetNamespace() == p.Namespace {
			plan.secrets = append(plan.secrets, name)
		}
	}
	hasCA := func(o *manifest.Object) bool {
		return slices.ContainsFunc(clientConfigs(o), func(config map[string]any) bool {
			// Older scaffolds have a newline in base64 here.
			bundle, _ := config["caBundle"].(string)
			return len(bundle) > len("Cg==")
		})
	}
	if len(plan.secrets) > 0 || len(v.Webhooks.Ports) == 0 || v.WritesOwnCA() || slices.ContainsFunc(p.Objects, hasCA) {
		return plan
	}
	mounts := p.Container().VolumeMounts
	i := slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool { return m.MountPath == defaultCertDir })
	if i < 0 {
		return certificatePlan{secrets: []string{p.Name + "-apphost-certificate"}, mount: true}
	}
	for _, volume := range p.Volumes() {
		if volume.Name == mounts[i].Name && volume.Secret != nil {
			plan.secrets = []string{volume.Secret.SecretName}
		}
	}
	return plan
}

func (plan certificatePlan) addVolume(p *project.Project) {
	if !plan.mount {
		return
	}
	const name = "apphost-certificate"
	spec, c := &p.Deployment.Spec.Template.Spec, p.Container()
	secret := &corev1.SecretVolumeSource{SecretName: plan.secrets[0]}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Secret: secret}})
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: defaultCertDir, ReadOnly: true})
}

func certificateSecret(namespace, name string, pair certs.Pair) (*manifest.Object, error) {
	return manifest.NewObject(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Data:       map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key, "ca.crt": pair.Cert},
	}, "the run's certificate")
}

// clientConfigs returns the addresses in a webhook configuration or a CRD.
func clientConfigs(o *manifest.Object) []map[string]any {
	return append(manifest.Maps(o.Object, "webhooks", "*", "clientConfig"), manifest.Maps(o.Object, "spec", "conversion", "webhook", "clientConfig")...)
}
