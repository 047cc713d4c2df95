package launch

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// WirePod is WireOperator for an operator that runs in its pod. The run's own arguments and variables go into the
// container. A secret parameter goes through a Secret, which is added to the project, so that the Deployment does not show it.
func (v *Values) WirePod(ctx context.Context, o *model.Operator, p *project.Project) error {
	own := p.Container()
	wire.Refer(v.app, own, o.References)
	addRunSettings(own, o.Run)
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: o.Name + "-apphost-parameters", Namespace: p.Namespace}, StringData: map[string]string{},
	}
	spec := &p.Deployment.Spec.Template.Spec
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			if err := v.wirePodContainer(ctx, &containers[i], secret); err != nil {
				return err
			}
		}
	}
	for _, object := range manifest.Select(p.Objects, manifest.ConfigMap, manifest.Secret, manifest.ServiceAccount, manifest.Service) {
		if err := wire.ExpandObject(object, v.forPod(v.Resolver(ctx))); err != nil {
			return fmt.Errorf("%s: %w", object.Source, err)
		}
	}
	if len(secret.StringData) == 0 {
		return nil
	}
	object, err := manifest.NewObject(secret, "the AppHost's parameters")
	if err == nil {
		p.Objects = append(p.Objects, object)
	}
	return err
}

// addRunSettings leaves out those that lead webhooks to a local process.
func addRunSettings(c *corev1.Container, run *model.Run) {
	isLocal := func(text string) bool {
		return strings.Contains(text, model.WebhookPortPlaceholder) || strings.Contains(text, model.CertDirPlaceholder)
	}
	c.Env = model.MergeEnv(c.Env, slices.DeleteFunc(slices.Clone(run.Env), func(v corev1.EnvVar) bool { return isLocal(v.Value) }))
	added := slices.DeleteFunc(parseArgs(run.Args, nil), func(arg *setting) bool { return isLocal(arg.value) })
	if len(added) == 0 {
		return
	}
	kept := slices.DeleteFunc(parseArgs(c.Args, nil), func(arg *setting) bool {
		return arg.name != "" && slices.ContainsFunc(added, func(own *setting) bool { return own.name == arg.name })
	})
	c.Args = printArgs(append(kept, added...))
}

func (v *Values) wirePodContainer(ctx context.Context, c *corev1.Container, secret *corev1.Secret) error {
	var first []corev1.EnvVar
	resolve := v.forPod(resolver{Values: v, escape: true}.bind(ctx))
	err := wire.ExpandContainer(c, func(ref wire.Ref) (string, error) {
		parameter := v.app.Parameter(ref.Name)
		isSecret := ref.Field == wire.Kubeconfig || ref.Field == wire.Value && parameter != nil && parameter.Secret
		if !isSecret {
			return resolve(ref)
		}
		name := strings.TrimSuffix("APPHOST_SECRET_"+model.VariableName(ref.Name+"-"+string(ref.Field)), "_")
		source := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secret.Name}, Key: name}
		first = model.MergeEnv(first, []corev1.EnvVar{{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: source}}})
		value, err := v.Resolver(ctx)(ref)
		secret.StringData[name] = value
		return "$(" + name + ")", err
	})
	c.Env = append(first, c.Env...)
	if err == nil {
		c.Image, err = wire.Expand(c.Image, resolve)
	}
	return err
}

// forPod refuses what leads to this machine.
func (v *Values) forPod(resolve wire.Resolver) wire.Resolver {
	return func(ref wire.Ref) (string, error) {
		resource := v.app.Resource(ref.Name)
		if ref.Field == wire.KubeconfigPath || ref.Endpoint != "" && resource != nil && resource.Kind != model.External {
			return "", fmt.Errorf("%s is on this machine, where a pod cannot reach it: run without --in-pod, or deploy", ref)
		}
		return resolve(ref)
	}
}

// PodMetrics returns where a container's flags have it serve metrics. The port is empty if they name none.
func PodMetrics(c *corev1.Container) (scheme, port string) {
	secure := ""
	for _, arg := range parseArgs(slices.Concat(c.Command, c.Args), nil) {
		if _, found, err := net.SplitHostPort(arg.value); err == nil && metricsSetting.MatchString(arg.key()) {
			port = found
		} else if arg.name == "metrics-secure" {
			secure = cmp.Or(arg.value, "true")
		}
	}
	if secure == "true" || secure == "" && port == "8443" {
		return "https", port
	}
	return "http", port
}
