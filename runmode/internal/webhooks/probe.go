package webhooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
)

const probeTimeout = 30 * time.Second

// errUnreachable says that the API server tried to call the relay, and failed.
var errUnreachable = errors.New("unreachable")

// probe has the API server call the relay. As the server loads configurations
// of a kind in order, success also shows that it has loaded those created earlier.
func (h *Hooks) probe(ctx context.Context, rl *relay, kind string) error {
	h.probes++
	target := admissionv1.WebhookClientConfig{URL: new(rl.url + "/probe"), CABundle: rl.caBundle}
	probe := kube.NewWebhookProbe(h.name(fmt.Sprintf("probe-%d", h.probes)), ownership.LeaseNamespace, target)
	config, err := manifest.From(probe.Configuration(), "probe")
	if err != nil {
		return err
	}
	config.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind))
	ref, err := ownership.RefOf(ctx, h.Owner.Clients(), config)
	if err != nil {
		return err
	}
	if _, err := h.Owner.Ensure(ctx, ref, &config.Unstructured, ownership.Replace); err != nil {
		return err
	}
	err = kube.Until(ctx, probeTimeout, func(ctx context.Context) error {
		result, err := probe.Call(ctx, h.Owner.Clients(), 0)
		switch {
		case err != nil:
			return err
		case result.Refusal == "":
			return kube.NotYet("it has not loaded %s", ref)
		case !strings.Contains(result.Refusal, probeAnswer):
			return fmt.Errorf("%w: %s", errUnreachable, cmp.Or(result.Unreachable(), result.Refusal))
		}
		return nil
	})
	if err != nil && !errors.Is(err, errUnreachable) {
		return fmt.Errorf("asking the API server to call this machine: %w", err)
	}
	_, releaseErr := h.Owner.Release(ctx, func(r ownership.Ref) bool { return r == ref })
	return cmp.Or(releaseErr, err)
}
