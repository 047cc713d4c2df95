package install

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/certs"
	"github.com/operatorhost/operatorhost/runmode/internal/cluster"
	"github.com/operatorhost/operatorhost/runmode/internal/source"
	"github.com/operatorhost/operatorhost/runmode/internal/webhooks"
)

// PodWebhooks has the cluster call an operator's pod, through the manifests' own Services.
type PodWebhooks struct {
	cluster *cluster.Cluster
	// shared decides whether webhooks are on, and whose conversion may be changed.
	shared      *Webhooks
	certificate certs.Pair
	made        []ownership.Ref
	// pod is the present one, and answered the last that the API server has been seen to reach.
	pod, answered string
}

// configs returns the configurations with the webhooks that the pod answers, and with the run's CA if the pod has its certificate.
func (w *PodWebhooks) configs(v *source.Version) []*manifest.Object {
	if !w.shared.Served(v) {
		return nil
	}
	configs := v.Webhooks.OwnConfigs()
	if len(planCertificate(v).secrets) == 0 {
		return configs
	}
	for _, config := range configs {
		annotations := config.GetAnnotations()
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, "cert-manager.io/inject-") })
		config.SetAnnotations(annotations)
		for _, address := range clientConfigs(config) {
			address["caBundle"] = base64.StdEncoding.EncodeToString(w.certificate.Cert)
		}
	}
	return configs
}

func (w *PodWebhooks) mount(v *source.Version, p *project.Project) { planCertificate(v).addVolume(p) }

// install makes the certificate, and configurations with no rules, into which the operator may write a CA as it starts.
func (w *PodWebhooks) install(ctx context.Context, v *source.Version) (err error) {
	namespace, plan := v.InPod.Namespace, planCertificate(v)
	if w.certificate.Cert == nil {
		if w.certificate, err = certs.New("*."+namespace+".svc", "*."+namespace+".svc.cluster.local"); err != nil {
			return err
		}
	}
	for _, name := range plan.secrets {
		secret, err := certificateSecret(namespace, name, w.certificate)
		if err == nil {
			_, err = own(ctx, w.cluster, secret, ownership.Update)
		}
		if err != nil {
			return err
		}
	}
	if _, err := w.apply(ctx, withoutRules(w.configs(v)), ownership.Leave); err != nil {
		return err
	}
	if len(plan.secrets) == 0 {
		return nil
	}
	w.shared.EndHandOver()
	w.shared.toService = map[string]*apiextensionsv1.WebhookClientConfig{}
	for _, crd := range v.CRDs {
		if hook := ownership.ConversionWebhook(crd.CRD); hook != nil {
			w.shared.toService[crd.Name] = &apiextensionsv1.WebhookClientConfig{Service: hook.ClientConfig.Service, CABundle: w.certificate.Cert}
		}
	}
	return w.shared.redirectConversion(ctx, v)
}

func withoutRules(configs []*manifest.Object) []*manifest.Object {
	for _, config := range configs {
		for _, hook := range manifest.Maps(config.Object, "webhooks", "*") {
			delete(hook, "rules")
		}
	}
	return configs
}

// apply makes these the run's configurations, and reports whether it wrote any.
func (w *PodWebhooks) apply(ctx context.Context, configs []*manifest.Object, existing ownership.Existing) (changed bool, err error) {
	var refs []ownership.Ref
	for _, config := range configs {
		ref, err := ownership.RefOf(ctx, w.cluster.Clients, config)
		if err != nil {
			return false, err
		}
		refs = append(refs, ref)
		if !slices.Contains(w.made, ref) {
			w.made = append(w.made, ref)
		}
		outcome, err := own(ctx, w.cluster, config, existing)
		if err != nil {
			return false, err
		}
		changed = changed || outcome != ownership.Unchanged
	}
	if _, err := w.cluster.Owner.Release(ctx, func(r ownership.Ref) bool { return slices.Contains(w.made, r) && !slices.Contains(refs, r) }); err != nil {
		return false, err
	}
	w.made = refs
	return changed, nil
}

// Register turns admission on for a version whose process is ready, and returns once the API server reaches it.
func (w *PodWebhooks) Register(ctx context.Context, v *source.Version) error {
	configs := w.configs(v)
	changed, err := w.apply(ctx, configs, ownership.Update)
	if changed || err != nil {
		w.answered = ""
	}
	if err != nil || w.answered == w.pod {
		return err
	}
	if err := webhooks.AwaitServices(ctx, w.cluster.Owner, configs); err != nil {
		return fmt.Errorf("%w\nto run without its webhooks, use --no-webhooks", err)
	}
	w.answered = w.pod
	return nil
}

// Unregister turns admission off, as it would refuse everything while no process runs.
func (w *PodWebhooks) Unregister(ctx context.Context, v *source.Version) error {
	_, err := w.apply(ctx, withoutRules(w.configs(v)), ownership.Update)
	return err
}

func (w *Webhooks) redirect(ctx context.Context, crd string, target webhooks.Target) error {
	if address := w.toService[crd]; address != nil {
		return w.cluster.Owner.RedirectTo(ctx, crd, address)
	}
	return w.hooks.Redirect(ctx, crd, target)
}
