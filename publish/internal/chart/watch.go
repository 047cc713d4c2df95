package chart

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

var (
	watchVariable = regexp.MustCompile(`(^|_)(WATCH|WATCHED|TARGET)_NAMESPACES?$|^NAMESPACES(_TO_WATCH)?$`)
	watchFlag     = regexp.MustCompile(`^--?((watch|watched|target)-namespaces?|namespaces)$`)
)

// declareWatch lets one value narrow both what the operator watches and what it may do.
func declareWatch(d *draft, w *workload, cluster scopes) {
	op, t, container := w.op, w.t, w.container
	values := valuesOf(op)
	watched := d.declare(values.to("watchNamespaces"), list{}, listOf(aLabel),
		"Namespaces to watch. The operator is told of them, and has its namespaced permissions only there\n"+
			"and in its own. Empty leaves both as the manifests have them.")

	found := ""
	for _, env := range op.Container().Env {
		if watchVariable.MatchString(env.Name) {
			found = env.Name
		}
	}
	args, _ := container["args"].(list)
	for i := range args {
		arg, _ := args[i].(string)
		if flag, _, joined := strings.Cut(arg, "="); watchFlag.MatchString(flag) && (found == "" || found == flag) {
			// A flag that takes a list would add to the manifests' own.
			found, args[i] = flag, yamlgen.Optional{If: "not " + watched, Value: arg}
			if !joined && i+1 < len(op.Container().Args) {
				args[i+1] = yamlgen.Optional{If: "not " + watched, Value: args[i+1]}
			}
		}
	}
	comment := "The variable, or the --flag, that tells the operator its namespaces, with commas between them."
	if found == "" {
		comment += "\nThe manifests show none, so watchNamespaces works only once you name one that the operator reads."
	}
	name := d.declare(values.to("watchSetting"), found, &schema{Type: []string{"string"}}, comment)
	t.preamble += fmt.Sprintf("{{- if and %s (not %s) }}\n{{- fail %q }}\n{{- end }}\n", watched, name, fmt.Sprintf(
		"%s is set, but the operator would still watch every namespace and be refused: set %s to the variable or the --flag that it reads, such as WATCH_NAMESPACE",
		values.to("watchNamespaces").flag(), values.to("watchSetting").flag()))
	joined := "(" + d.include("watched", values.ref()) + ")"
	extend(container, "args", yamlgen.Optional{
		If: fmt.Sprintf(`and %s (hasPrefix "-" %s)`, watched, name), Value: yamlgen.Expr(fmt.Sprintf(`print %s "=" %s | quote`, name, joined)),
	})

	declareEnv(w, watched)
	narrow(d, op, cluster, watched, `splitList "," `+joined)
}

// narrow moves the pod's permissions to the watched namespaces.
func narrow(d *draft, op *bundle.Operator, cluster scopes, watched, namespaces string) {
	const api = "rbac.authorization.k8s.io/v1"
	bind := func(kind, name, roleKind, role string) *template {
		return d.add(op, api, kind, name, watched, object{
			"roleRef":  object{"apiGroup": manifest.Role.Group, "kind": roleKind, "name": role},
			"subjects": list{object{"kind": "ServiceAccount", "name": op.Account, "namespace": yamlgen.ReleaseNamespace}},
		})
	}
	repeat := func(t *template, over string) {
		t.namespace, t.namespaces = watchedNamespace, over
		child(t.fields, "metadata")["namespace"] = yamlgen.Expr("quote $namespace")
	}
	for _, binding := range d.owned(op, manifest.ClusterRoleBinding, manifest.RoleBinding) {
		refs := bundle.AccountRefs(binding.Object, yamlgen.ReleaseNamespace, op.Account)
		if len(refs) == 0 || len(binding.Owners) > 1 {
			continue
		}
		kind, name := textAt(binding.fields, "roleRef", "kind"), textAt(binding.fields, "roleRef", "name")
		role := d.find(kind, "", name)
		if kind == "Role" {
			role = d.find(kind, binding.namespace, name)
		}
		var rules []object
		if role != nil {
			rules = manifest.Maps(role.fields, "rules", "*")
		}

		if binding.Is(manifest.RoleBinding) {
			// An operator that is confined to its own namespace takes the role for its kinds along.
			if binding.namespace != yamlgen.ReleaseNamespace || !slices.ContainsFunc(rules, func(rule object) bool { return coversKinds(op, rule) }) {
				continue
			}
			others := "without (" + namespaces + ") .Release.Namespace"
			if kind == "Role" {
				name = d.freeName(kind, name, "watched")
				repeat(d.add(op, api, kind, name, watched, object{"rules": role.fields["rules"]}), others)
			}
			repeat(bind("RoleBinding", d.freeName("RoleBinding", binding.name, "watched"), kind, name), others)
			continue
		}

		clusterRules, namespaced := cluster.split(rules)
		if !namespaced && !slices.Contains([]string{"view", "edit", "admin"}, name) {
			continue
		}
		subjects, _ := binding.fields["subjects"].(list)
		if len(refs) == len(subjects) {
			binding.require("not " + watched)
		} else {
			for _, ref := range refs {
				ref.Set(accountExpr(d.helpers, op))
			}
			for i, subject := range subjects {
				if subject, ok := subject.(object); ok && subject["name"] == accountExpr(d.helpers, op) {
					subjects[i] = yamlgen.Optional{If: "not " + watched, Value: subject}
				}
			}
		}
		// Its own namespace is where it keeps its lease and reads its settings.
		repeat(bind("RoleBinding", d.freeName("RoleBinding", binding.name, "watched"), kind, name), "append ("+namespaces+") .Release.Namespace | uniq")
		if len(clusterRules) > 0 {
			rest := d.add(op, api, kind, d.freeName(kind, name, "cluster"), watched, object{"rules": clusterRules})
			bind("ClusterRoleBinding", d.freeName("ClusterRoleBinding", binding.name, "cluster"), kind, rest.name)
		}
	}
}

// watchedNamespace stands for each of them in template.namespace.
const watchedNamespace = "$namespace"

func coversKinds(op *bundle.Operator, rule object) bool {
	return slices.ContainsFunc(op.CRDNames, func(name string) bool {
		_, group, _ := strings.Cut(name, ".")
		groups := textsAt(rule, "apiGroups")
		return slices.Contains(groups, group) || slices.Contains(groups, "*")
	})
}
