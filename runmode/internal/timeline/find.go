package timeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/restmapper"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/kube"
)

// object is one that a cluster has, or that an operator remembers.
type object struct {
	ref      event.ObjectRef
	resource schema.GroupResource
	exists   bool
	// operators are all those of its cluster.
	operators []Operator
}

func (o object) clients() *kube.Clients { return o.operators[0].Clients }

// find returns the one object that a query names, or an error that lists the candidates.
func find(ctx context.Context, all []Operator, q control.Query) (object, error) {
	if q.Kind == "" || q.Name == "" {
		return object{}, errors.New("name a kind and an object")
	}
	clusters, err := byCluster(all, q.Operator)
	if err != nil {
		return object{}, err
	}
	var found []object
	var problems []error
	for _, operators := range clusters {
		objects, err := findIn(ctx, operators, q)
		found, problems = append(found, objects...), append(problems, err)
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) == 0:
		return object{}, errors.Join(problems...)
	}
	var names []string
	for _, o := range found {
		names = append(names, fmt.Sprintf("%s %s of operator %q", o.resource, o.ref.Key(), o.operators[0].Name))
	}
	return object{}, fmt.Errorf("%s/%s may be %s: add its group to the kind, or name its namespace or its operator",
		q.Kind, q.Name, strings.Join(names, ", or "))
}

// byCluster groups the operators. With a name, it returns that operator's group alone.
func byCluster(all []Operator, name string) (clusters [][]Operator, err error) {
	var names []string
	for _, operator := range all {
		names = append(names, operator.Name)
		i := slices.IndexFunc(clusters, func(group []Operator) bool { return group[0].Clients == operator.Clients })
		if i < 0 {
			i, clusters = len(clusters), append(clusters, nil)
		}
		clusters[i] = append(clusters[i], operator)
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("the run has installed no operator yet")
	case name == "":
		return clusters, nil
	case !slices.Contains(names, name):
		return nil, fmt.Errorf("the run has no operator %q: it has %s", name, strings.Join(names, ", "))
	}
	return slices.DeleteFunc(clusters, func(group []Operator) bool {
		return !slices.ContainsFunc(group, func(o Operator) bool { return o.Name == name })
	}), nil
}

// findIn returns an error in place of no object.
func findIn(ctx context.Context, operators []Operator, q control.Query) (found []object, err error) {
	kinds, err := kindsNamed(ctx, operators, strings.ToLower(q.Kind))
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		objects, err := objectsNamed(ctx, operators, kind, q)
		if err != nil {
			return nil, err
		}
		found = append(found, objects...)
	}
	if len(found) == 0 {
		where := "any namespace"
		if q.Namespace != "" {
			where = "namespace " + q.Namespace
		}
		return nil, fmt.Errorf("there is no %s named %q in %s, and the run remembers none", kinds[0].name, q.Name, where)
	}
	return found, nil
}

type kind struct {
	name       string
	resource   schema.GroupVersionResource
	namespaced bool
}

// kindsNamed prefers the operators' own kinds, whose names may be those of built-in ones.
func kindsNamed(ctx context.Context, operators []Operator, wanted string) (kinds []kind, err error) {
	typed := schema.ParseGroupResource(wanted)
	for _, operator := range operators {
		for _, crd := range operator.CRDs {
			names := crd.Spec.Names
			named := slices.Contains(append([]string{strings.ToLower(names.Kind), names.Plural, names.Singular}, names.ShortNames...), typed.Resource)
			if k := kindOf(crd); named && (typed.Group == "" || typed.Group == crd.Spec.Group) && !slices.Contains(kinds, k) {
				kinds = append(kinds, k)
			}
		}
	}
	if len(kinds) > 0 {
		return kinds, nil
	}
	clients := operators[0].Clients
	clients.Mapper.ResetWithContext(ctx)
	mapper := restmapper.NewShortcutExpanderWithContext(clients.Mapper, clients.Typed.Discovery(), nil)
	known, err := mapper.KindForWithContext(ctx, typed.WithVersion(""))
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the cluster has no kind %q: \"kubectl api-resources\" lists those that it has", wanted)
	} else if err != nil {
		return nil, err
	}
	mapping, err := clients.Mapping(ctx, known)
	if err != nil {
		return nil, err
	}
	return []kind{{name: known.Kind, resource: mapping.Resource, namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace}}, nil
}

// kindOf prefers the stored version, which can be read while the operator's conversion webhook is down.
func kindOf(crd *kube.CRD) kind {
	k := kind{
		name: crd.Spec.Names.Kind, namespaced: crd.Spec.Scope == "Namespaced",
		resource: schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
	}
	for _, version := range crd.Spec.Versions {
		if version.Served && (version.Storage || k.resource.Version == "") {
			k.resource.Version = version.Name
		}
	}
	return k
}

func objectsNamed(ctx context.Context, operators []Operator, k kind, q control.Query) (found []object, err error) {
	if !k.namespaced {
		q.Namespace = ""
	}
	add := func(namespace string, exists bool) {
		ref := event.ObjectRef{Group: k.resource.Group, Kind: k.name, Namespace: namespace, Name: q.Name}
		if (q.Namespace == "" || q.Namespace == namespace) && !slices.ContainsFunc(found, func(o object) bool { return o.ref == ref }) {
			found = append(found, object{ref: ref, resource: k.resource.GroupResource(), exists: exists, operators: operators})
		}
	}
	list, err := operators[0].Clients.Metadata.Resource(k.resource).Namespace(q.Namespace).
		List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", q.Name).String()})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("looking for %s %q: %w", k.name, q.Name, err)
	}
	if err == nil {
		for _, item := range list.Items {
			add(item.Namespace, true)
		}
	}
	// One that exists is meant before one that was deleted.
	if len(found) > 0 {
		return found, nil
	}
	for _, operator := range operators {
		pasts, _ := operator.History.Of(k.resource.GroupResource(), q.Name)
		for _, past := range pasts {
			add(past.Namespace, false)
		}
	}
	return found, nil
}
