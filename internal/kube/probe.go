package kube

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	probeLabel  = "operatorhost.dev/probe"
	probeDomain = ".probe.operatorhost.dev"
)

// WebhookProbe has the API server call webhook servers, to learn whether it can.
// Its configuration matches nothing but the probe's own dry runs, so no other
// request is affected. The caller creates and removes that configuration.
type WebhookProbe struct {
	name, namespace, token string
	targets                []admissionv1.WebhookClientConfig
}

// NewWebhookProbe takes the name of the configuration, and a namespace in which the user may create Leases.
func NewWebhookProbe(name, namespace string, targets ...admissionv1.WebhookClientConfig) *WebhookProbe {
	return &WebhookProbe{name: name, namespace: namespace, token: rand.Text(), targets: targets}
}

// Configuration has a webhook for each target. It uses only fields that a mutating configuration has too.
func (p *WebhookProbe) Configuration() *admissionv1.ValidatingWebhookConfiguration {
	config := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: p.name}}
	// AKS would otherwise exclude kube-system, where the probe would then never match.
	metav1.SetMetaDataAnnotation(&config.ObjectMeta, "admissions.enforcer/disabled", "true")
	createLease := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule: admissionv1.Rule{
			APIGroups: []string{coordinationv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"leases"},
		},
	}
	for i, target := range p.targets {
		config.Webhooks = append(config.Webhooks, admissionv1.ValidatingWebhook{
			Name:                    fmt.Sprintf("n%d%s", i, probeDomain),
			ClientConfig:            target,
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: p.labels(i)},
			Rules:                   []admissionv1.RuleWithOperations{createLease},
			FailurePolicy:           new(admissionv1.Fail),
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(3)),
			AdmissionReviewVersions: []string{"v1"},
		})
	}
	return config
}

func (p *WebhookProbe) labels(target int) map[string]string {
	return map[string]string{probeLabel: fmt.Sprintf("%s-%d", p.token, target)}
}

// ProbeResult is what came of one call.
type ProbeResult struct {
	// Refusal is the API server's message if the target refused the dry run or could not be called.
	// It is "" if the target allowed it, or if the API server has not loaded the configuration yet.
	Refusal string
}

// Unreachable returns why the call got no answer, or "" if it got one.
func (r ProbeResult) Unreachable() string {
	if _, request, ok := strings.Cut(r.Refusal, `Post "`); ok {
		_, cause, _ := strings.Cut(request, `": `)
		return cause
	}
	_, cause, _ := strings.Cut(r.Refusal, "could not get REST client: ")
	return cause
}

// Call sends the dry run that the target with that index matches. An error means that something else stopped it.
func (p *WebhookProbe) Call(ctx context.Context, c *Clients, target int) (ProbeResult, error) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: p.name, Labels: p.labels(target)}}
	_, err := c.Typed.CoordinationV1().Leases(p.namespace).Create(ctx, lease, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && strings.Contains(err.Error(), probeDomain) {
		return ProbeResult{Refusal: err.Error()}, nil
	}
	return ProbeResult{}, err
}
