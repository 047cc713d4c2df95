package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operatorhost/operatorhost/internal/kube"
)

// revocationWait is short, as a binding that is not ours may grant the same rule for good.
const revocationWait = 2 * time.Second

// await waits for the authorizer, which reads roles from a cache.
func (a *Account) await(ctx context.Context, home string, before, now []grant) error {
	start := time.Now()
	err := kube.Until(ctx, requestTimeout, func(ctx context.Context) error {
		reviews := map[string]*authorizationv1.SubjectRulesReviewStatus{}
		for _, g := range slices.Concat(before, now) {
			namespace := cmp.Or(g.namespace, home)
			if reviews[namespace] != nil {
				continue
			}
			review, err := a.self.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx,
				&authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}, metav1.CreateOptions{})
			if apierrors.IsUnauthorized(err) {
				return kube.NotYet("%w", err)
			} else if err != nil {
				return err
			}
			reviews[namespace] = &review.Status
		}
		held := func(g grant) bool { return lists(reviews[cmp.Or(g.namespace, home)], g.rule) }
		for _, g := range now {
			if !held(g) {
				return kube.NotYet("it does not list the rule %s", g.rule.String())
			}
		}
		lingers := slices.ContainsFunc(before, func(old grant) bool {
			return held(old) && !slices.ContainsFunc(now, func(g grant) bool { return g.rule.String() == old.rule.String() })
		})
		if lingers && time.Since(start) < revocationWait {
			return kube.NotYet("it still lists a rule that was removed")
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the cluster does not honour the account's roles: %w: check that it uses RBAC and accepts service account tokens", err)
	}
	return err
}

// lists reports whether a review has the rule, which RBAC repeats as it was written.
func lists(review *authorizationv1.SubjectRulesReviewStatus, rule rbacv1.PolicyRule) bool {
	if len(rule.NonResourceURLs) > 0 {
		return slices.ContainsFunc(review.NonResourceRules, func(r authorizationv1.NonResourceRule) bool {
			return same(r.Verbs, rule.Verbs) && same(r.NonResourceURLs, rule.NonResourceURLs)
		})
	}
	return slices.ContainsFunc(review.ResourceRules, func(r authorizationv1.ResourceRule) bool {
		return same(r.Verbs, rule.Verbs) && same(r.APIGroups, rule.APIGroups) && same(r.Resources, rule.Resources) &&
			(len(r.ResourceNames) == 0 || slices.Equal(r.ResourceNames, rule.ResourceNames))
	})
}

func same(held, wanted []string) bool {
	return slices.Equal(held, wanted) || slices.Contains(held, "*")
}
