package webhooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

// OwnConfigs returns copies of the configurations, with only the webhooks that the operator answers.
func (s Set) OwnConfigs() []*manifest.Object {
	var configs []*manifest.Object
	for _, original := range s.configs {
		config := original.Clone()
		var hooks []any
		for _, hook := range manifest.Maps(config.Object, "webhooks", "*") {
			if _, ours := s.target(hook); ours {
				hooks = append(hooks, hook)
			}
		}
		config.Object["webhooks"] = hooks
		configs = append(configs, config)
	}
	return configs
}

// AwaitServices returns once the API server has loaded the configurations, and can call their Services.
func AwaitServices(ctx context.Context, owner *ownership.Run, configs []*manifest.Object) error {
	targets := map[string][]admissionv1.WebhookClientConfig{}
	for _, config := range configs {
		// The operator may have written its CA there.
		live, err := owner.Clients().Get(ctx, config)
		if err != nil || live == nil {
			return cmp.Or(err, fmt.Errorf("%s has been deleted", config))
		}
		// The two kinds have the same addresses.
		typed, err := manifest.As[admissionv1.MutatingWebhookConfiguration](&manifest.Object{Unstructured: *live, Source: config.Source})
		if err != nil {
			return err
		}
		for _, hook := range typed.Webhooks {
			target, kind := hook.ClientConfig, config.GetKind()
			if target.Service == nil {
				continue
			}
			// No handler has this path, and any answer will do.
			target.Service.Path = new("/operatorhost-probe")
			if !slices.ContainsFunc(targets[kind], func(t admissionv1.WebhookClientConfig) bool { return reflect.DeepEqual(t, target) }) {
				targets[kind] = append(targets[kind], target)
			}
		}
	}
	for kind, services := range targets {
		if err := probeServices(ctx, owner, kind, services); err != nil {
			return err
		}
	}
	return nil
}

// probeServices relies on the API server loading the configurations of a kind in order.
func probeServices(ctx context.Context, owner *ownership.Run, kind string, targets []admissionv1.WebhookClientConfig) error {
	name := "probe-apphost-" + strings.ToLower(rand.Text()[:8])
	absent := admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: ownership.LeaseNamespace, Name: name}}
	probe := kube.NewWebhookProbe(name, ownership.LeaseNamespace, append(slices.Clone(targets), absent)...)
	config, err := manifest.From(probe.Configuration(), "probe")
	if err != nil {
		return err
	}
	config.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind))
	ref, err := ownership.RefOf(ctx, owner.Clients(), config)
	if err != nil {
		return err
	}
	if _, err := owner.Ensure(ctx, ref, &config.Unstructured, ownership.Replace); err != nil {
		return err
	}
	err = kube.Until(ctx, 2*probeTimeout, func(ctx context.Context) error {
		// Only a loaded probe refuses for the Service that does not exist.
		if result, err := probe.Call(ctx, owner.Clients(), len(targets)); err != nil || result.Refusal == "" {
			return cmp.Or(err, kube.NotYet("the API server has not loaded %s", ref))
		}
		for i, target := range targets {
			if result, err := probe.Call(ctx, owner.Clients(), i); err != nil || result.Unreachable() != "" {
				return cmp.Or(err, kube.NotYet("the API server cannot call the Service %s: %s", target.Service.Name, result.Unreachable()))
			}
		}
		return nil
	})
	_, releaseErr := owner.Release(ctx, func(r ownership.Ref) bool { return r == ref })
	return cmp.Or(err, releaseErr)
}
