package bundle

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/wire"
)

// Parameters is how a format spells parameters.
type Parameters interface {
	// Text stands for a value. In a container, each $ must be doubled, or the kubelet expands $(NAME).
	// It is asked for a secret one only on behalf of a Secret.
	Text(p *model.Parameter, in *Item, inContainer bool) (string, error)
	// SecretKey is where a pod finds a secret one.
	SecretKey(p *model.Parameter) (name, key string)
}

// ParameterKey is the one key of a parameter's Secret.
const ParameterKey = "value"

// ParameterSecret names the Secret of a secret parameter.
func ParameterSecret(p *model.Parameter) string { return "parameter-" + strings.ToLower(p.Name) }

// wiring replaces the placeholders of one item.
type wiring struct {
	*Bundle
	item       *Item
	namespace  string
	parameters Parameters
}

// Wire replaces the placeholders in items, which Items returned for namespace.
func (b *Bundle) Wire(items []*Item, namespace string, parameters Parameters) error {
	var errs []error
	for _, item := range items {
		// A CRD's text is never evaluated.
		if item.Is(manifest.CRD) {
			continue
		}
		if err := (wiring{b, item, namespace, parameters}).object(); err != nil {
			errs = append(errs, fmt.Errorf("%s %q: %s: %w", item.Owners[0].Noun(), item.Owners[0].Name, item.Object, err))
		}
	}
	return errors.Join(errs...)
}

func (w wiring) object() error {
	if wire.HasPlaceholder(w.item.GetName() + w.item.GetNamespace()) {
		return errors.New("a name or a namespace cannot hold a placeholder: give it a fixed one")
	}
	for _, pod := range PodSpecs(w.item.Object) {
		for _, c := range slices.Concat(manifest.Maps(pod, "initContainers", "*"), manifest.Maps(pod, "containers", "*")) {
			if err := w.container(c); err != nil {
				return err
			}
		}
	}
	if w.item.Is(manifest.Secret) {
		if err := w.secret(); err != nil {
			return err
		}
	}
	return wire.ExpandObject(w.item.Object, w.Resolver(w.namespace, func(p *model.Parameter) (string, error) {
		if p.Secret {
			return "", fmt.Errorf("the parameter %q is secret, and whoever may read this object would see it: "+
				"put it in a Secret's stringData, or in a container's variables or arguments", p.Name)
		}
		return w.parameters.Text(p, w.item, false)
	}))
}

func (w wiring) secret() error {
	texts := wire.DecodeSecret(w.item.Object)
	resolve := w.Resolver(w.namespace, func(p *model.Parameter) (string, error) { return w.parameters.Text(p, w.item, false) })
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		text, _ := texts[key].(string)
		if !wire.HasPlaceholder(text) {
			continue
		}
		var err error
		if texts[key], err = wire.Expand(text, resolve); err != nil {
			return err
		}
		rest, _ := wire.Expand(text, func(wire.Ref) (string, error) { return "", nil })
		w.item.Wired = append(w.item.Wired, WiredKey{Key: key, HasText: strings.TrimSpace(rest) != ""})
	}
	return nil
}

// container passes a secret within other text through a variable of its own, which the kubelet puts in.
func (w wiring) container(c map[string]any) error {
	var secrets []*model.Parameter
	resolve := w.Resolver(w.namespace, func(p *model.Parameter) (string, error) {
		if !p.Secret {
			return w.parameters.Text(p, w.item, true)
		}
		if w.item.GetNamespace() != w.namespace {
			return "", fmt.Errorf("the Secret of the parameter %q is in the operator's namespace, where this pod cannot read it: "+
				"add a Secret beside the pod", p.Name)
		}
		secrets = append(secrets, p)
		return "$(" + secretVariable(p) + ")", nil
	})
	var errs []error
	expand := func(value any) any {
		text, ok := value.(string)
		if !ok {
			return value
		}
		text, err := wire.ExpandInContainer(text, resolve)
		errs = append(errs, err)
		return text
	}
	for _, v := range manifest.Maps(c, "env", "*") {
		if v["value"] == nil {
			continue
		}
		before := len(secrets)
		v["value"] = expand(v["value"])
		if len(secrets) == before+1 && v["value"] == "$("+secretVariable(secrets[before])+")" {
			delete(v, "value")
			v["valueFrom"], secrets = w.source(secrets[before]), secrets[:before]
		}
	}
	for _, key := range []string{"command", "args"} {
		words, _ := c[key].([]any)
		for i := range words {
			words[i] = expand(words[i])
		}
	}
	var first []any
	for i, p := range secrets {
		if !slices.Contains(secrets[:i], p) {
			first = append(first, map[string]any{"name": secretVariable(p), "valueFrom": w.source(p)})
		}
	}
	if own, _ := c["env"].([]any); len(first) > 0 {
		c["env"] = append(first, own...)
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

func secretVariable(p *model.Parameter) string { return "APPHOST_SECRET_" + model.VariableName(p.Name) }

func (w wiring) source(p *model.Parameter) map[string]any {
	name, key := w.parameters.SecretKey(p)
	return map[string]any{"secretKeyRef": map[string]any{"name": name, "key": key}}
}
