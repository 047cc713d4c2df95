package webhooks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

const (
	pollInterval = 10 * time.Millisecond
	probeTimeout = 30 * time.Second
	probeLabel   = "operatorhost.dev/probe"
	probeHook    = "probe.operatorhost.dev"
)

// errUnreachable says that the API server tried to call the relay, and failed.
var errUnreachable = errors.New("unreachable")

// probe has the API server call the relay, through a webhook that matches
// nothing but a dry run of ours. As the server loads configurations of a kind
// in order, success also shows that it has loaded those created earlier.
func (h *Hooks) probe(ctx context.Context, rl *relay, kind string) error {
	h.probes++
	name := h.name(fmt.Sprintf("probe-%d", h.probes))
	match := map[string]string{probeLabel: fmt.Sprintf("%s-%d", h.token, h.probes)}
	config, err := manifest.From(&admissionv1.ValidatingWebhookConfiguration{
		// The fields used here are common to both kinds.
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:           probeHook,
			ClientConfig:   admissionv1.WebhookClientConfig{URL: ptr.To(rl.url + "/probe"), CABundle: rl.caBundle},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: match},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{coordinationv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"leases"}},
			}},
			FailurePolicy: ptr.To(admissionv1.Fail), SideEffects: ptr.To(admissionv1.SideEffectClassNone),
			TimeoutSeconds: ptr.To[int32](3), AdmissionReviewVersions: []string{"v1"},
		}},
	}, "probe")
	if err != nil {
		return err
	}
	ref := refTo(kind, name)
	if _, err := h.Owner.Ensure(ctx, ref, &config.Unstructured, ownership.Replace); err != nil {
		return err
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: match}}
	err = wait.PollUntilContextTimeout(ctx, pollInterval, probeTimeout, true, func(ctx context.Context) (bool, error) {
		_, err := h.Client.CoordinationV1().Leases(ownership.LeaseNamespace).Create(ctx, lease, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case err == nil:
			return false, nil
		case strings.Contains(err.Error(), probeAnswer):
			return true, nil
		case strings.Contains(err.Error(), probeHook):
			_, cause, _ := strings.Cut(err.Error(), probeHook+`": `)
			return false, fmt.Errorf("%w: %s", errUnreachable, cause)
		}
		return false, err
	})
	if err != nil && !errors.Is(err, errUnreachable) {
		return fmt.Errorf("asking the API server to call this machine: %w", err)
	}
	if _, releaseErr := h.Owner.Release(ctx, func(r ownership.Ref) bool { return r == ref }); releaseErr != nil {
		return releaseErr
	}
	return err
}

func refTo(kind, name string) ownership.Ref {
	return ownership.RefTo(admissionv1.SchemeGroupVersion.WithResource(strings.ToLower(kind)+"s"), "", name)
}
