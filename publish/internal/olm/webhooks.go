package olm

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
)

const conversion = "ConversionWebhook"

type webhook struct {
	Type string `json:"type"`
	Name string `json:"generateName"`
	server
	ReviewVersions     []string                            `json:"admissionReviewVersions"`
	SideEffects        admissionv1.SideEffectClass         `json:"sideEffects"`
	Rules              []admissionv1.RuleWithOperations    `json:"rules,omitempty"`
	FailurePolicy      *admissionv1.FailurePolicyType      `json:"failurePolicy,omitempty"`
	MatchPolicy        *admissionv1.MatchPolicyType        `json:"matchPolicy,omitempty"`
	ObjectSelector     *metav1.LabelSelector               `json:"objectSelector,omitempty"`
	TimeoutSeconds     *int32                              `json:"timeoutSeconds,omitempty"`
	ReinvocationPolicy *admissionv1.ReinvocationPolicyType `json:"reinvocationPolicy,omitempty"`
	ConversionCRDs     []string                            `json:"conversionCRDs,omitempty"`
}

// server is where a webhook is answered.
type server struct {
	Deployment string `json:"deploymentName"`
	// Port is the Service's, whatever OLM calls it.
	Port       int32              `json:"containerPort"`
	TargetPort intstr.IntOrString `json:"targetPort"`
	Path       *string            `json:"webhookPath,omitempty"`
}

// webhookList collects definitions, each under a name of its own.
type webhookList struct {
	from        *contents
	deployments []*deployment
	all         []webhook
}

func takeWebhooks(c *contents, deployments []*deployment) ([]webhook, error) {
	list := &webhookList{from: c, deployments: deployments}
	for _, o := range c.take(isWebhookConfiguration) {
		if err := list.addAdmission(o); err != nil {
			return nil, err
		}
	}
	for _, o := range manifest.Select(c.objects, manifest.CRD) {
		if err := list.addConversion(o); err != nil {
			return nil, err
		}
	}
	for _, d := range deployments {
		if slices.ContainsFunc(list.all, func(w webhook) bool { return w.Deployment == d.Name }) {
			for _, o := range c.take(func(o *manifest.Object) bool { return o.Is(manifest.Service) && o.GetName() == d.service() }) {
				c.losef("%s gives way to the one that OLM makes under that name, which has only the webhooks' ports", o)
			}
		}
	}
	return list.all, nil
}

func (l *webhookList) addAdmission(o *manifest.Object) error {
	for _, client := range manifest.Maps(o.Object, "webhooks", "*", "clientConfig") {
		// It is often a placeholder that does not decode.
		delete(client, "caBundle")
	}
	// A validating webhook's fields are among a mutating one's.
	configuration, err := manifest.As[admissionv1.MutatingWebhookConfiguration](o)
	if err != nil {
		return err
	}
	for _, hook := range configuration.Webhooks {
		at, found := l.serverOf(hook.ClientConfig.Service)
		switch {
		case !found:
			l.from.losef("the webhook %s is left out, as none of the bundle's Deployments answers it", hook.Name)
			continue
		case slices.ContainsFunc(hook.Rules, isForbidden):
			l.from.losef("the webhook %s is left out, as OLM allows no rule for all API groups, for its own or for webhook configurations", hook.Name)
			continue
		}
		if s := hook.NamespaceSelector; s != nil && len(s.MatchLabels)+len(s.MatchExpressions) > 0 {
			l.from.losef("the webhook %s loses its namespaceSelector, so it is called for every namespace that the operator is installed for", hook.Name)
		}
		if len(hook.MatchConditions) > 0 {
			l.from.losef("the webhook %s loses its matchConditions, so it is called for all that its rules match", hook.Name)
		}
		l.add(webhook{
			Type: strings.TrimSuffix(o.GetKind(), "WebhookConfiguration") + "AdmissionWebhook", Name: hook.Name, server: at,
			ReviewVersions: hook.AdmissionReviewVersions, SideEffects: ptr.Deref(hook.SideEffects, admissionv1.SideEffectClassNone),
			Rules: hook.Rules, FailurePolicy: hook.FailurePolicy, MatchPolicy: hook.MatchPolicy, ObjectSelector: hook.ObjectSelector,
			TimeoutSeconds: hook.TimeoutSeconds, ReinvocationPolicy: hook.ReinvocationPolicy,
		})
	}
	return nil
}

func isForbidden(rule admissionv1.RuleWithOperations) bool {
	return slices.Contains(rule.APIGroups, "*") || slices.Contains(rule.APIGroups, "operators.coreos.com") ||
		slices.Contains(rule.APIGroups, admissionv1.GroupName) &&
			(slices.Contains(rule.Resources, "*") || slices.ContainsFunc(rule.Resources, isWebhookResource))
}

func (l *webhookList) addConversion(o *manifest.Object) error {
	if len(manifest.ServiceReferences(o)) == 0 {
		return nil
	}
	crd, err := bundle.AsCRD(o)
	if err != nil {
		return err
	}
	hook := crd.Spec.Conversion.Webhook
	at, found := l.serverOf((*admissionv1.ServiceReference)(hook.ClientConfig.Service))
	if !found {
		l.from.losef("none of the bundle's Deployments answers the conversion webhook of %s, so OLM gives it no address and no certificate", crd.Name)
		return nil
	}
	for _, client := range manifest.Maps(o.Object, "spec", "conversion", "webhook", "clientConfig") {
		delete(client, "caBundle")
	}
	l.add(webhook{
		Type: conversion, Name: "c" + crd.Name, server: at, ConversionCRDs: []string{crd.Name},
		ReviewVersions: hook.ConversionReviewVersions, SideEffects: admissionv1.SideEffectClassNone,
	})
	return nil
}

// add renames a webhook whose name is taken, or too long for the label that OLM makes of it.
func (l *webhookList) add(w webhook) {
	const longest = 63
	if len(w.Name) > longest || slices.ContainsFunc(l.all, func(other webhook) bool { return other.Name == w.Name }) {
		prefix := fmt.Sprintf("w%d.", len(l.all))
		w.Name = prefix + strings.TrimLeft(w.Name[max(0, len(prefix)+len(w.Name)-longest):], ".-")
	}
	l.all = append(l.all, w)
}

// serverOf follows a Service to the Deployment and the port behind it.
func (l *webhookList) serverOf(ref *admissionv1.ServiceReference) (server, bool) {
	if ref == nil || ref.Namespace != anyNamespace {
		return server{}, false
	}
	for _, o := range manifest.Select(l.from.objects, manifest.Service) {
		service, err := manifest.As[corev1.Service](o)
		if err != nil || service.Name != ref.Name || len(service.Spec.Selector) == 0 {
			continue
		}
		selector, wanted := labels.SelectorFromSet(service.Spec.Selector), ptr.Deref(ref.Port, 443)
		d := slices.IndexFunc(l.deployments, func(d *deployment) bool { return selector.Matches(labels.Set(d.Spec.Template.Labels)) })
		p := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == wanted })
		if d < 0 || p < 0 {
			break
		}
		at := server{Deployment: l.deployments[d].Name, Port: wanted, TargetPort: service.Spec.Ports[p].TargetPort, Path: ref.Path}
		if at.TargetPort == (intstr.IntOrString{}) {
			at.TargetPort = intstr.FromInt32(wanted)
		}
		return at, true
	}
	return server{}, false
}
