package chart

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/publish/internal/bundle"
	"github.com/operatorhost/operatorhost/publish/internal/yamlgen"
)

// Parameter is one that the chart uses.
type Parameter struct {
	*model.Parameter
	// inPods says that a pod reads it from its own Secret, and inSecrets that other Secrets hold it.
	inPods, inSecrets bool
}

var parameterValues = path{"global", "parameters"}

func (p *Parameter) group() path { return parameterValues.to(p.Name) }

func (p *Parameter) value() path {
	if p.Secret {
		return p.group().to("value")
	}
	return p.group()
}

// Values returns those that give the parameter a value.
func (p *Parameter) Values(value string) Values {
	values := Values{}
	values.set(p.value(), value)
	return values
}

// Given returns what the user's values hold for the parameter, and whether they name a Secret that has it.
func (p *Parameter) Given(values Values) (value any, existing bool) {
	name := values.get(p.group().to("existingSecret"))
	return values.get(p.value()), name != nil && name != ""
}

// parameters spells parameters as values, and remembers which are used.
type parameters struct {
	*draft
	// owner is the operator whose objects the parameters' Secrets count among.
	owner *bundle.Operator
	// holds has the secret ones that each Secret is made from.
	holds map[*bundle.Item][]*Parameter
}

func (s parameters) use(declared *model.Parameter) *Parameter {
	i, found := slices.BinarySearchFunc(s.Parameters, declared.Name, func(p *Parameter, name string) int { return strings.Compare(p.Name, name) })
	if !found {
		s.Parameters = slices.Insert(s.Parameters, i, &Parameter{Parameter: declared})
	}
	return s.Parameters[i]
}

func (s parameters) Text(declared *model.Parameter, in *bundle.Item, inContainer bool) (string, error) {
	p := s.use(declared)
	if p.Secret && !slices.Contains(s.holds[in], p) {
		p.inSecrets, s.holds[in] = true, append(s.holds[in], p)
	}
	pipeline := s.call("parameter", p.value().ref(), strconv.Quote(p.value().flag()))
	if p.Image {
		pipeline = s.call("mirrored", ".", "("+pipeline+")")
	}
	if inContainer {
		pipeline += ` | replace "$" "$$"`
	}
	return yamlgen.Splice(pipeline), nil
}

func (s parameters) SecretKey(declared *model.Parameter) (name, key string) {
	p := s.use(declared)
	p.inPods = true
	return s.secretName(p), yamlgen.Splice(s.include("secretKey", p.group().ref()))
}

func (s parameters) secretName(p *Parameter) string {
	return yamlgen.Splice(s.call("secretName", p.group().ref(), strconv.Quote(bundle.ParameterSecret(p.Parameter))))
}

// declareAll adds the values and the Secrets. A Secret whose value is not given is left out, so that the defaults render.
func (s parameters) declareAll() {
	for _, p := range s.Parameters {
		switch {
		case p.Secret:
			s.declareSecret(p)
		case p.Default == nil:
			s.declare(p.value(), nil, aText, "A parameter, which is required.")
		default:
			s.declare(p.value(), *p.Default, aText.implied(), "A parameter.")
		}
	}
	for _, t := range s.templates {
		for _, p := range s.holds[t.Item] {
			t.require(isSet(p.value().ref()))
			s.notes.addUnless(isSet(p.value().ref()), fmt.Sprintf("%s was not installed: set %s, or create it yourself.", t.Object, p.value().flag()))
		}
	}
}

func (s parameters) declareSecret(p *Parameter) {
	value := s.declare(p.value(), nil, aText, "A secret parameter. It is never kept in the chart.")
	if !p.inPods {
		return
	}
	name, condition, settled := bundle.ParameterSecret(p.Parameter), isSet(value), isSet(value)
	advice := "set " + p.value().flag()
	// A chart cannot copy a value from an existing Secret into another.
	if !p.inSecrets {
		existing := s.declare(p.group().to("existingSecret"), "", aText, "A Secret in the release's namespace that has the value, and is used in its place.")
		s.declare(p.group().to("existingKey"), bundle.ParameterKey, aText, "The key in that Secret.")
		condition, settled = yamlgen.Join("and", condition, "not "+existing), anyOf(settled, existing)
		advice += " or " + p.group().to("existingSecret").flag()
	}
	secret := s.add(s.owner, "v1", "Secret", name, condition, object{
		"data": object{bundle.ParameterKey: yamlgen.Expr(s.include("text", value) + " | b64enc | quote")},
	})
	secret.alias = s.secretName(p)
	s.notes.addUnless(settled, fmt.Sprintf("The pods wait for the parameter %s: %s, or create the Secret %s with the key %q.",
		p.Name, advice, name, bundle.ParameterKey))
}

// checkNames refuses an object that a parameter's Secret would replace.
func (s parameters) checkNames() error {
	for _, p := range s.Parameters {
		if t := s.find("Secret", yamlgen.ReleaseNamespace, bundle.ParameterSecret(p.Parameter)); t != nil && p.inPods {
			return fmt.Errorf("%s: %s has the name of the Secret for the parameter %q: rename one of them", t.Source, t.Object, p.Name)
		}
	}
	return nil
}
