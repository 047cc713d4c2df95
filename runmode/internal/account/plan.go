package account

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/project"
	"github.com/operatorhost/operatorhost/runmode/internal/rights"
)

// plan is what one version of the manifests asks for. Copies take no label or
// annotation from the originals, so none is aggregated into the cluster's roles.
type plan struct {
	clients *kube.Clients
	account rights.Account
	// objects has each role before its binding.
	objects []object
	grants  []grant
}

type object struct {
	*manifest.Object
	ref      ownership.Ref
	existing ownership.Existing
}

// grant is a rule, and the namespace that it holds in, or "" for all.
type grant struct {
	namespace string
	rule      rbacv1.PolicyRule
}

func (a *Account) plan(ctx context.Context, p *project.Project) (*plan, error) {
	own := rights.Account{Namespace: p.Namespace, Name: a.ownName(rights.AccountOf(p).Name)}
	wanted := &plan{clients: a.in.Owner.Clients(), account: own}
	err := wanted.add(ctx, &corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: rbacv1.ServiceAccountKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: wanted.account.Name},
	}, "the operator's ServiceAccount", ownership.Leave)
	if err != nil {
		return nil, err
	}
	grants, err := rights.Read(ctx, a.admin.RbacV1(), p)
	if err != nil {
		return nil, err
	}
	for _, g := range grants {
		if err := a.planBinding(ctx, wanted, g); err != nil {
			return nil, err
		}
	}
	return wanted, nil
}

func (a *Account) planBinding(ctx context.Context, wanted *plan, binding rights.Grant) error {
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: binding.RoleRef.Kind, Name: binding.RoleRef.Name}
	if binding.Role != nil {
		ref.Name = a.ownName(ref.Name)
		err := wanted.add(ctx, &rbacv1.Role{
			TypeMeta: rbacType(ref.Kind), ObjectMeta: metav1.ObjectMeta{Namespace: binding.RoleNamespace(), Name: ref.Name}, Rules: binding.Rules,
		}, binding.Role.Source, ownership.Replace)
		if err != nil {
			return err
		}
	}
	for _, rule := range binding.Rules {
		wanted.grants = append(wanted.grants, grant{namespace: binding.Namespace, rule: rule})
	}
	return wanted.add(ctx, &rbacv1.RoleBinding{
		TypeMeta: rbacType(binding.Kind),
		// A binding's role cannot be changed, so another role makes another name.
		ObjectMeta: metav1.ObjectMeta{Namespace: binding.Namespace, Name: a.ownName(binding.Name, ref.Kind, ref.Name)},
		RoleRef:    ref,
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: wanted.account.Namespace, Name: wanted.account.Name}},
	}, binding.Source, ownership.Replace)
}

func rbacType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}

func (p *plan) add(ctx context.Context, typed runtime.Object, source string, existing ownership.Existing) error {
	o, err := manifest.From(typed, source)
	if err != nil {
		return err
	}
	ref, err := ownership.RefOf(ctx, p.clients, o)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(p.objects, func(o object) bool { return o.ref == ref }) {
		p.objects = append(p.objects, object{Object: o, ref: ref, existing: existing})
	}
	return nil
}

// ownName is a name that no deployed copy, other run or other operator of this run has.
func (a *Account) ownName(name string, distinguishing ...string) string {
	const longest = 200
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", a.in.Name, name, distinguishing))
	return fmt.Sprintf("%s-%x-%s", strings.TrimRight(name[:min(len(name), longest)], ".-"), sum[:3], a.in.Owner.ID())
}
