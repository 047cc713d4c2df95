package account

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/runmode/internal/apiproxy"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

// The API server says why only in words. These match from the start, as a webhook may quote them.
const forbidden = `^(?:\S+ (?:"[^"]*" )?is )?forbidden: `

var (
	resourceDenied = regexp.MustCompile(forbidden + `User "([^"]*)" cannot (\S+) resource "([^"]*)" in API group "([^"]*)"(?: in the namespace "([^"]*)")?`)
	pathDenied     = regexp.MustCompile(forbidden + `User "([^"]*)" cannot (\S+) path "([^"]*)"`)
	blockDenied    = regexp.MustCompile(forbidden + `cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on`)
	adoptionDenied = regexp.MustCompile(forbidden + `cannot set an ownerRef on a resource you can't delete`)
)

// explain is an observer of the account's proxy.
func (a *Account) explain(req *apiproxy.Request, send apiproxy.Send) (*http.Response, error) {
	resp, err := send()
	if err == nil && resp.StatusCode == http.StatusForbidden {
		for _, missing := range a.denials(req, apiproxy.Peek(resp)) {
			a.in.Denied(missing)
		}
	}
	return resp, err
}

// denials returns nothing for a refusal that no rule would lift, such as a quota's.
func (a *Account) denials(req *apiproxy.Request, answer []byte) []rights.Right {
	var status metav1.Status
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(answer, nil, &status); err != nil {
		return nil
	}
	// An operator may impersonate others, whose rights are not ours to fix.
	user := a.tokens.identity().User()
	if m := resourceDenied.FindStringSubmatch(status.Message); m != nil && m[1] == user {
		return []rights.Right{{Verb: m[2], Resource: m[3], Group: m[4], Namespace: m[5], Name: req.Name}}
	}
	if m := pathDenied.FindStringSubmatch(status.Message); m != nil && m[1] == user {
		return []rights.Right{{Verb: m[2], URL: m[3]}}
	}
	switch {
	case req.HTTP.Header.Get("Impersonate-User") != "":
	case adoptionDenied.MatchString(status.Message) && status.Details != nil:
		return []rights.Right{{
			Verb: "delete", Group: status.Details.Group, Resource: status.Details.Kind, Namespace: req.Namespace, Purpose: "change an object's owners",
		}}
	case blockDenied.MatchString(status.Message):
		return a.finalizerDenials(req.HTTP.Context(), req.Namespace, ownersIn(req.Body))
	}
	return nil
}

// finalizerDenials finds which owner was the trouble, which the API server does not say.
func (a *Account) finalizerDenials(ctx context.Context, namespace string, owners []metav1.OwnerReference) []rights.Right {
	var denials []rights.Right
	for _, owner := range owners {
		if owner.BlockOwnerDeletion == nil || !*owner.BlockOwnerDeletion {
			continue
		}
		resource, namespaced := a.resourceOf(ctx, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
		d := rights.Right{Verb: "update", Group: resource.Group, Resource: resource.Resource + "/finalizers", Purpose: "set blockOwnerDeletion in an owner reference"}
		if namespaced {
			d.Namespace = namespace
		}
		review, err := a.self.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: d.Verb, Group: d.Group, Resource: resource.Resource, Subresource: "finalizers", Namespace: d.Namespace, Name: owner.Name,
			}},
		}, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			denials = append(denials, d)
		}
	}
	return denials
}

func (a *Account) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (resource schema.GroupResource, namespaced bool) {
	if mapping, err := a.in.Owner.Clients().Mapping(ctx, kind); err == nil {
		return mapping.Resource.GroupResource(), mapping.Scope.Name() == meta.RESTScopeNameNamespace
	}
	// An owner reference may name a kind that the cluster does not serve.
	guess, _ := meta.UnsafeGuessKindToResource(kind)
	return guess.GroupResource(), true
}

// ownersIn reads the owner references of an object or a patch, in any encoding that clients use.
func ownersIn(body []byte) []metav1.OwnerReference {
	var partial metav1.PartialObjectMetadata
	if yaml.Unmarshal(body, &partial) == nil {
		return partial.OwnerReferences
	}
	if decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil); err == nil {
		if o, err := meta.Accessor(decoded); err == nil {
			return o.GetOwnerReferences()
		}
	}
	// A JSON patch adds one owner or a list. Steps of any other shape decode to nothing.
	var one []struct{ Value metav1.OwnerReference }
	var many []struct{ Value []metav1.OwnerReference }
	_, _ = json.Unmarshal(body, &one), json.Unmarshal(body, &many)
	var owners []metav1.OwnerReference
	for _, step := range one {
		owners = append(owners, step.Value)
	}
	for _, step := range many {
		owners = append(owners, step.Value...)
	}
	return owners
}
