package rollout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// ErrCannotProbe says that the cluster does not let this user test the webhooks.
var ErrCannotProbe = errors.New("the webhooks could not be tested")

// Webhooks tests whether the API server can call a release's webhooks.
//
// A ready pod is no proof: it may not listen yet, its Service may not route
// yet, or the CA may not be injected. So a kube.WebhookProbe calls each Service
// with the real CA. It asks for a path that no handler has, so any answer will do.
type Webhooks struct {
	Clients            *kube.Clients
	Release, Namespace string
	Objects            []*manifest.Object
	// Unreachable says that a Service did not answer at the last try.
	Unreachable bool

	targets []admissionv1.WebhookClientConfig
	probe   *kube.WebhookProbe
}

// addresses returns those of an object's webhooks that one of the release's Services serves.
func (w *Webhooks) addresses(fields map[string]any) []map[string]any {
	all := manifest.Maps(fields, "webhooks", "*", "clientConfig")
	all = append(all, manifest.Maps(fields, "spec", "conversion", "webhook", "clientConfig")...)
	return slices.DeleteFunc(all, func(address map[string]any) bool {
		service, _ := address["service"].(map[string]any)
		return !slices.ContainsFunc(w.Objects, func(o *manifest.Object) bool {
			return o.Is(manifest.Service) && service["name"] == o.GetName() && service["namespace"] == o.GetNamespace()
		})
	})
}

func (w *Webhooks) holders() []*manifest.Object {
	return slices.DeleteFunc(manifest.Select(w.Objects, manifest.MutatingWebhooks, manifest.ValidatingWebhooks, manifest.CRD),
		func(o *manifest.Object) bool { return len(w.addresses(o.Object)) == 0 })
}

// Any reports whether the release serves a webhook.
func (w *Webhooks) Any() bool { return len(w.holders()) > 0 }

// Answer is a check for kube.Until. Call Close afterwards.
func (w *Webhooks) Answer(ctx context.Context) error {
	targets, err := w.observe(ctx)
	if err != nil {
		return err
	}
	if w.probe == nil || !equality.Semantic.DeepEqual(targets, w.targets) {
		if err := w.install(ctx, targets); err != nil {
			return cannotProbe(err)
		}
	}
	// The probe's last target does not exist, so a refusal shows that the API server has loaded the probe.
	result, err := w.probe.Call(ctx, w.Clients, len(targets))
	if err != nil {
		return cannotProbe(err)
	}
	if result.Refusal == "" {
		return kube.NotYet("the API server has not loaded the test of the webhooks")
	}
	for i, target := range targets {
		result, err := w.probe.Call(ctx, w.Clients, i)
		if err != nil {
			return cannotProbe(err)
		}
		w.Unreachable = result.Unreachable() != ""
		if w.Unreachable {
			return kube.NotYet("the API server cannot call the webhooks of Service %s: %s", target.Service.Name, result.Unreachable())
		}
	}
	return nil
}

// cannotProbe leaves an error that may pass to be retried. An internal
// error is not taken for one, as it is how somebody else's broken webhook shows.
func cannotProbe(err error) error {
	if kube.Transient(err) && !apierrors.IsInternalError(err) {
		return err
	}
	return fmt.Errorf("%w: %s", ErrCannotProbe, err.Error())
}

// observe reads the cluster's objects, since something else may inject the CA.
func (w *Webhooks) observe(ctx context.Context) ([]admissionv1.WebhookClientConfig, error) {
	var targets []admissionv1.WebhookClientConfig
	for _, o := range w.holders() {
		live, err := w.Clients.Get(ctx, o)
		if err != nil {
			return nil, err
		}
		if live == nil {
			return nil, fmt.Errorf("%s has been deleted", o)
		}
		for _, address := range w.addresses(live.Object) {
			var target admissionv1.WebhookClientConfig
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(address, &target); err != nil {
				return nil, fmt.Errorf("%s: %w", o, err)
			}
			target.Service.Path = ptr.To("/operatorhost-probe")
			same := func(t admissionv1.WebhookClientConfig) bool { return equality.Semantic.DeepEqual(t, target) }
			if !slices.ContainsFunc(targets, same) {
				targets = append(targets, target)
			}
		}
	}
	return targets, nil
}

// name never varies, so the next deploy or destroy removes what a killed one left.
func (w *Webhooks) name() string {
	sum := sha256.Sum256([]byte(w.Namespace + "/" + w.Release))
	return fmt.Sprintf("apphost-probe-%x", sum[:8])
}

func (w *Webhooks) install(ctx context.Context, targets []admissionv1.WebhookClientConfig) error {
	if err := w.Close(ctx); err != nil {
		return err
	}
	absent := admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: w.Namespace, Name: w.name()}}
	probe := kube.NewWebhookProbe(w.name(), w.Namespace, append(slices.Clone(targets), absent)...)
	configurations := w.Clients.Typed.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	if _, err := configurations.Create(ctx, probe.Configuration(), metav1.CreateOptions{}); err != nil {
		return err
	}
	w.targets, w.probe = targets, probe
	return nil
}

// Close removes the configuration that Answer made.
func (w *Webhooks) Close(ctx context.Context) error {
	err := w.Clients.Typed.AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(ctx, w.name(), metav1.DeleteOptions{})
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return fmt.Errorf("removing ValidatingWebhookConfiguration %s, which only tests the webhooks: %w", w.name(), err)
}
