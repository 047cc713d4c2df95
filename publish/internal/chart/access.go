package chart

import (
	"fmt"
	"maps"

	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// declareAccounts gives each pod's ServiceAccount its values, and makes every mention of it follow them.
func declareAccounts(d *draft) {
	var templates []*template
	for _, t := range d.templates {
		if first := t.Owners[0]; bundle.IsAccount(t.Object, yamlgen.ReleaseNamespace, first.Account) {
			templates = append(templates, declareAccount(d, t)...)
			continue
		}
		followAccount(d.helpers, t)
		templates = append(templates, t)
	}
	d.templates = templates
}

func accountName(op *bundle.Operator) string { return valuesOf(op, "serviceAccount", "name").ref() }

func accountExpr(h helpers, op *bundle.Operator) yamlgen.Expr {
	return h.text(accountName(op))
}

// declareAccount returns a template for each operator that runs as the ServiceAccount,
// since values can part them. Those that keep the same name render it once.
func declareAccount(d *draft, shared *template) []*template {
	var templates []*template
	var earlier []*bundle.Operator
	for _, op := range shared.Owners {
		if op.Account != shared.GetName() {
			continue
		}
		file := shared.File
		if len(earlier) > 0 {
			file = d.fileNames.Take(shared.GetKind(), op.Name)
		}
		t := newTemplate(&bundle.Item{Object: shared.Clone(), Owners: []*bundle.Operator{op}, File: file})
		metadata := child(t.fields, "metadata")

		values := valuesOf(op, "serviceAccount")
		t.condition = d.declare(values.to("create"), op.CreateAccount, aSwitch, "With false, the account must already exist.")
		d.declare(values.to("name"), op.Account, aText, "The account that the pod runs as. Every binding follows it.")
		annotations := d.declare(values.to("annotations"), child(metadata, "annotations"), aTextMap, "Such as those of a cloud's workload identity.")
		metadata["name"] = accountExpr(d.helpers, op)
		metadata["annotations"] = d.strings(fmt.Sprintf("(merge (dict) (default (dict) %s) (default (dict) %s))", annotations, valuesOf(op, "annotations").ref()))

		for _, other := range earlier {
			t.condition = fmt.Sprintf("and (%s) (not (and %s (eq (toString %s) (toString %s))))",
				t.condition, valuesOf(other, "serviceAccount", "create").ref(), accountName(op), accountName(other))
		}
		earlier, templates = append(earlier, op), append(templates, t)
	}
	return templates
}

func followAccount(h helpers, t *template) {
	// All mentions are found before any is replaced, for operators that share both a binding and an account.
	refs := make([][]bundle.Ref, len(t.Owners))
	for i, op := range t.Owners {
		refs[i] = bundle.AccountRefs(t.Object, yamlgen.ReleaseNamespace, op.Account)
	}
	named := map[string]*bundle.Operator{}
	for i, op := range t.Owners {
		first, shared := named[op.Account]
		if !shared {
			named[op.Account] = op
		}
		for _, ref := range refs[i] {
			if !shared {
				ref.Set(accountExpr(h, op))
			} else if subjects, ok := t.fields["subjects"].([]any); ok {
				subject := maps.Clone(ref.In)
				subject[ref.Key] = accountExpr(h, op)
				t.fields["subjects"] = append(subjects, yamlgen.Optional{
					If: fmt.Sprintf("ne (toString %s) (toString %s)", accountName(op), accountName(first)), Value: subject,
				})
			}
		}
	}
}

// declareRBAC renders a role or a binding while any operator that brings it wants it.
func declareRBAC(values *chartValues, templates []*template) {
	for _, t := range templates {
		if !t.IsRBAC() {
			continue
		}
		var terms []string
		for _, op := range t.Owners {
			terms = append(terms, values.declare(valuesOf(op, "rbac", "create"), true, aSwitch, "With false, no roles or bindings are installed."))
		}
		t.require(anyOf(terms...))
	}
}
