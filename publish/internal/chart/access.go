package chart

import (
	"fmt"
	"maps"
	"slices"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// accounts gives each pod's ServiceAccount its values, and makes every mention of it follow them.
func (b *builder) accounts() {
	var templates []*template
	for _, t := range b.templates {
		if first := t.Owners[0]; bundle.IsAccount(t.Object, yamlgen.ReleaseNamespace, first.Account) {
			templates = append(templates, b.account(t)...)
			continue
		}
		b.followAccount(t)
		templates = append(templates, t)
	}
	b.templates = templates
}

func accountName(op *bundle.Operator) string { return valuesOf(op, "serviceAccount", "name").ref() }

func (b *builder) accountExpr(op *bundle.Operator) yamlgen.Expr {
	return b.text(accountName(op))
}

// account returns a template for each operator that runs as the ServiceAccount,
// since values can part them. Those that keep the same name render it once.
func (b *builder) account(shared *template) []*template {
	var templates []*template
	var earlier []*bundle.Operator
	for _, op := range shared.Owners {
		if op.Account != shared.GetName() {
			continue
		}
		file := shared.File
		if len(earlier) > 0 {
			file = b.fileNames.Take(shared.GetKind(), op.Name)
		}
		t := newTemplate(&bundle.Item{Object: shared.Clone(), Owners: []*bundle.Operator{op}, File: file})
		metadata := child(t.fields, "metadata")

		values := valuesOf(op, "serviceAccount")
		t.condition = b.declare(values.to("create"), op.CreateAccount, aSwitch, "With false, the account must already exist.")
		b.declare(values.to("name"), op.Account, aText, "The account that the pod runs as. Every binding follows it.")
		annotations := b.declare(values.to("annotations"), child(metadata, "annotations"), aTextMap, "Such as those of a cloud's workload identity.")
		metadata["name"] = b.accountExpr(op)
		metadata["annotations"] = b.strings(fmt.Sprintf("(merge (dict) (default (dict) %s) (default (dict) %s))", annotations, valuesOf(op, "annotations").ref()))

		for _, other := range earlier {
			t.condition = fmt.Sprintf("and (%s) (not (and %s (eq (toString %s) (toString %s))))",
				t.condition, valuesOf(other, "serviceAccount", "create").ref(), accountName(op), accountName(other))
		}
		earlier, templates = append(earlier, op), append(templates, t)
	}
	return templates
}

func (b *builder) followAccount(t *template) {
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
				ref.Set(b.accountExpr(op))
			} else if subjects, ok := t.fields["subjects"].([]any); ok {
				subject := maps.Clone(ref.In)
				subject[ref.Key] = b.accountExpr(op)
				t.fields["subjects"] = append(subjects, yamlgen.Optional{
					If: fmt.Sprintf("ne (toString %s) (toString %s)", accountName(op), accountName(first)), Value: subject,
				})
			}
		}
	}
}

// rbac renders a role or a binding while any operator that brings it wants it.
func (b *builder) rbac() {
	for _, t := range b.templates {
		if !t.IsRBAC() {
			continue
		}
		var terms []string
		for _, op := range t.Owners {
			terms = append(terms, b.declare(valuesOf(op, "rbac", "create"), true, aSwitch, "With false, no roles or bindings are installed."))
		}
		t.require(anyOf(terms...))
	}
}

// secrets moves the values of Secrets out of the chart's files.
func (b *builder) secrets() {
	for _, t := range b.templates {
		if !t.Is(manifest.Secret) {
			continue
		}
		// It repeats the values.
		for _, annotations := range manifest.Maps(t.fields, "metadata", "annotations") {
			delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		}
		refs := t.SecretValues()
		for _, wired := range t.Wired {
			refs["stringData"] = slices.DeleteFunc(refs["stringData"], func(ref bundle.Ref) bool { return ref.Key == wired.Key })
			if wired.HasText {
				b.Warnings = append(b.Warnings, fmt.Sprintf("the text around the placeholders in the key %q of %s is written to the chart: "+
					"make any secret part of it a parameter", wired.Key, t.Object))
			}
		}
		if len(refs["data"])+len(refs["stringData"]) == 0 {
			continue
		}
		key := t.GetName()
		if t.GetNamespace() != yamlgen.ReleaseNamespace {
			key = t.GetNamespace() + "/" + key
		}
		values := valuesOf(t.Owners[0], "secrets", key)
		b.group(values, "This Secret's values are not kept in the chart. While all are empty it is not installed,\n"+
			"and you can create it yourself. Those under data are in base64.")
		var terms []string
		for _, section := range []string{"data", "stringData"} {
			for _, ref := range refs[section] {
				value := values.to(section, ref.Key)
				b.Withheld.set(value, ref.In[ref.Key])
				terms = append(terms, b.declare(value, "", aText, ""))
				ref.Set(b.text(value.ref()))
			}
		}
		t.condition = anyOf(terms...)
		advice := fmt.Sprintf("set the values under %s, or create it yourself", values.flag())
		b.Warnings = append(b.Warnings, fmt.Sprintf("the values of %s are not written to the chart. deploy passes them; with helm, %s", t.Object, advice))
		b.noteUnless(t.condition, fmt.Sprintf("%s was not installed: %s.", t.Object, advice))
	}
}
