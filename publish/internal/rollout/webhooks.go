package rollout

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

const (
	probeLabel  = "operatorhost.dev/probe"
	probeDomain = ".probe.operatorhost.dev"
)

// ErrCannotProbe says that the cluster does not let this user test the webhooks.
var ErrCannotProbe = errors.New("the webhooks could not be tested")

// Webhooks tests whether the API server can call a release's webhooks.
//
// A ready pod is no proof: it may not listen yet, its Service may not route
// yet, or the CA may not be injected. So a configuration of our own, which
// matches nothing but our dry runs, has the API server call each Service with
// the real CA. It asks for a path that no handler has, so any answer will do.
type Webhooks struct {
	Client             kubernetes.Interface
	Dynamic            dynamic.Interface
	Release, Namespace string
	Objects            []*manifest.Object
	// Obstacle is why they did not answer at the last try.
	Obstacle error

	targets []admissionv1.WebhookClientConfig
	token   string
}

// addresses returns those of an object's webhooks that one of the release's Services serves.
func (w *Webhooks) addresses(fields map[string]any) []map[string]any {
	all := slices.Concat(manifest.Maps(fields, "webhooks", "*", "clientConfig"), manifest.Maps(fields, "spec", "conversion", "webhook", "clientConfig"))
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

// Answer makes one try. Call Close afterwards.
func (w *Webhooks) Answer(ctx context.Context) (bool, error) {
	targets, err := w.observe(ctx)
	if err != nil {
		return false, err
	}
	if w.token == "" || !equality.Semantic.DeepEqual(targets, w.targets) {
		if err := w.install(ctx, targets); err != nil {
			return false, fmt.Errorf("%w: %w", ErrCannotProbe, err)
		}
	}
	// The last hook's Service does not exist, so its failure shows that the configuration is loaded.
	for i := len(targets); i >= 0; i-- {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: w.name(), Labels: w.match(i)}}
		_, err := w.Client.CoordinationV1().Leases(w.Namespace).Create(ctx, lease, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case err == nil && i == len(targets):
			return false, nil
		case err == nil:
		case !strings.Contains(err.Error(), probeDomain):
			return false, fmt.Errorf("%w: %w", ErrCannotProbe, err)
		case i < len(targets):
			if cause := unreachable(err.Error()); cause != "" {
				w.Obstacle = fmt.Errorf("the API server cannot call the webhooks of Service %s: %s", targets[i].Service.Name, cause)
				return false, nil
			}
		}
	}
	w.Obstacle = nil
	return true, nil
}

// unreachable returns why a call got no answer, or "" if it got one.
func unreachable(failure string) string {
	if _, request, ok := strings.Cut(failure, `Post "`); ok {
		_, cause, _ := strings.Cut(request, `": `)
		return cause
	}
	_, cause, _ := strings.Cut(failure, "could not get REST client: ")
	return cause
}

// observe reads the cluster's objects, since something else may inject the CA.
func (w *Webhooks) observe(ctx context.Context) ([]admissionv1.WebhookClientConfig, error) {
	var targets []admissionv1.WebhookClientConfig
	for _, o := range w.holders() {
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		live, err := w.Dynamic.Resource(resource).Get(ctx, o.GetName(), metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		for _, address := range w.addresses(live.Object) {
			var target admissionv1.WebhookClientConfig
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(address, &target); err != nil {
				return nil, fmt.Errorf("%s: %w", o, err)
			}
			target.Service.Path = ptr.To("/operatorhost-probe")
			if !slices.ContainsFunc(targets, func(t admissionv1.WebhookClientConfig) bool { return equality.Semantic.DeepEqual(t, target) }) {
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

func (w *Webhooks) match(i int) map[string]string {
	return map[string]string{probeLabel: fmt.Sprintf("%s-%d", w.token, i)}
}

func (w *Webhooks) install(ctx context.Context, targets []admissionv1.WebhookClientConfig) error {
	if err := w.Close(ctx); err != nil {
		return err
	}
	w.targets, w.token = targets, rand.Text()
	config := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: w.name()}}
	absent := admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: w.Namespace, Name: w.name()}}
	for i, target := range append(slices.Clone(targets), absent) {
		config.Webhooks = append(config.Webhooks, admissionv1.ValidatingWebhook{
			Name: fmt.Sprintf("n%d%s", i, probeDomain), ClientConfig: target, ObjectSelector: &metav1.LabelSelector{MatchLabels: w.match(i)},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{coordinationv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"leases"}},
			}},
			FailurePolicy: ptr.To(admissionv1.Fail), SideEffects: ptr.To(admissionv1.SideEffectClassNone),
			TimeoutSeconds: ptr.To[int32](3), AdmissionReviewVersions: []string{"v1"},
		})
	}
	_, err := w.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, config, metav1.CreateOptions{})
	return err
}

// Close removes the configuration that Answer made.
func (w *Webhooks) Close(ctx context.Context) error {
	err := w.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(ctx, w.name(), metav1.DeleteOptions{})
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return fmt.Errorf("removing ValidatingWebhookConfiguration %s, which only tests the webhooks: %w", w.name(), err)
}
