package chart

import (
	"cmp"
	slashpath "path"
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// defaultCertificateFolder is controller-runtime's.
const defaultCertificateFolder = "/tmp/k8s-webhook-server/serving-certs"

var (
	certificateFolder = regexp.MustCompile(`(?i)^-*((webhook|tls)[-_](server[-_])?)?certs?[-_](dir|path)$`)
	certificateName   = regexp.MustCompile(`(^|-)(certs?|certificates?|tls)($|-)`)
)

// serving is where an operator with no cert-manager Certificate looks for its own.
type serving struct {
	folder, secret string
	// volume is the one that is mounted for it, if any.
	volume string
	// inVolume is set if that volume holds the Secret.
	inVolume bool
	// managed is set if the manifests show that something provides the certificate.
	managed bool
}

// setting returns the value of the operator's last flag, or else variable, whose name matches.
func setting(op *bundle.Operator, name *regexp.Regexp) (value string) {
	c := op.Container()
	for _, env := range c.Env {
		if name.MatchString(env.Name) {
			value = env.Value
		}
	}
	args := slices.Concat(c.Command, c.Args)
	for i, arg := range args {
		if flag, given, joined := strings.Cut(arg, "="); strings.HasPrefix(flag, "-") && name.MatchString(flag) {
			value = given
			if !joined && i+1 < len(args) {
				value = args[i+1]
			}
		}
	}
	return value
}

func findServing(set *templateSet, op *bundle.Operator) serving {
	s := serving{folder: slashpath.Clean(cmp.Or(setting(op, certificateFolder), defaultCertificateFolder))}
	secrets := map[string]string{}
	for _, volume := range op.Deployment.Spec.Template.Spec.Volumes {
		if volume.Secret != nil {
			secrets[volume.Name] = volume.Secret.SecretName
		}
	}
	for _, mount := range op.Container().VolumeMounts {
		secret := secrets[mount.Name]
		if slashpath.Clean(mount.MountPath) == s.folder || s.volume == "" && strings.Contains(secret, "webhook") && certificateName.MatchString(secret) {
			s.volume, s.secret, s.inVolume = mount.Name, secret, secret != ""
		}
	}
	// Any other volume there is one that the operator or a sidecar fills.
	s.managed = s.volume != "" && !s.inVolume
	for _, t := range set.owned(op) {
		switch {
		case t.Is(manifest.Secret) && t.namespace == yamlgen.ReleaseNamespace:
			if s.secret == "" && certificateName.MatchString(t.name) && len(t.SecretValues()) == 0 {
				s.secret = t.name
			}
			s.managed = s.managed || t.name == s.secret
		case t.Is(manifest.Service):
			s.managed = s.managed || s.inVolume && textAt(t.fields, "metadata", "annotations", bundle.ServingAnnotation) == s.secret
		case t.Is(manifest.ClusterRole):
			s.managed = s.managed || slices.ContainsFunc(manifest.Maps(t.fields, "rules", "*"), injects)
		}
	}
	if s.secret == "" {
		s.secret = set.freeName("Secret", op.Name, "webhook-cert")
	}
	return s
}

// injects reports whether a rule is there to let its holder write a caBundle.
func injects(rule object) bool {
	verbs := textsAt(rule, "verbs")
	return (slices.Contains(verbs, "update") || slices.Contains(verbs, "patch")) &&
		slices.ContainsFunc(textsAt(rule, "resources"), func(r string) bool { return strings.HasSuffix(r, "webhookconfigurations") })
}

// mount puts the Secret in the operator's folder, unless the certificate is left to the operator.
func (s serving) mount(w *workload, mode modes) {
	if s.inVolume {
		return
	}
	pod, container := w.pod, w.container
	name := cmp.Or(s.volume, "chart-webhook-cert")
	volumes, _ := pod["volumes"].(list)
	for i, volume := range volumes {
		if volume, ok := volume.(object); ok && volume["name"] == name {
			volumes[i] = yamlgen.Optional{If: mode.is(byOperator), Value: volume}
		}
	}
	extend(pod, "volumes", yamlgen.Optional{If: mode.isNot(byOperator), Value: object{"name": name, "secret": object{"secretName": s.secret}}})
	if s.volume == "" {
		extend(container, "volumeMounts", yamlgen.Optional{If: mode.isNot(byOperator), Value: object{"name": name, "mountPath": s.folder, "readOnly": true}})
	}
}
