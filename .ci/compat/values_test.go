//go:build linux

package compat_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/operatorhost/operatorhost/internal/helm"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

type values = map[string]any

// trials says how to try each value. See testdata/values.yaml.
type trials struct {
	Base  values
	To    values
	Given map[string]values
}

// compareValues requires each value of the old chart to exist in the new one, and to have at least the same effect.
func compareValues(t *testing.T, old, present helm.Chart) {
	text, err := os.ReadFile("testdata/values.yaml")
	testenv.Must(t, err)
	var trials trials
	testenv.Must(t, yaml.UnmarshalStrict(text, &trials))
	defaults := leaves(t, present)
	baseOld, basePresent := facts(t, old, trials.Base), facts(t, present, trials.Base)
	for key, value := range leaves(t, old) {
		if _, exists := defaults[key]; !exists {
			t.Errorf("the value %s is gone", key)
			continue
		}
		before, beforeOld, beforePresent := maps.Clone(trials.Base), baseOld, basePresent
		if given := trials.Given[key]; given != nil {
			maps.Copy(before, given)
			beforeOld, beforePresent = facts(t, old, before), facts(t, present, before)
		}
		after := maps.Clone(before)
		after[key] = trials.another(key, cmp.Or(before[key], value))
		want, got := effect(beforeOld, facts(t, old, after)), effect(beforePresent, facts(t, present, after))
		if len(want) == 0 {
			t.Errorf("%s=%v does nothing in the released chart: say in testdata/values.yaml how to try it", key, after[key])
		}
		if lost := want.Difference(got); len(lost) > 0 {
			t.Errorf("%s=%v no longer has this effect:\n%s", key, after[key], strings.Join(sets.List(lost), "\n"))
		}
	}
}

// another returns a value that differs from the current one.
func (tr trials) another(key string, current any) any {
	_, name, _ := strings.Cut(key, ".")
	if listed, found := tr.To[name]; found {
		return listed
	}
	switch current := current.(type) {
	case bool:
		return !current
	case float64:
		return current + 1
	case values:
		return values{"tried": "yes"}
	}
	return "tried"
}

// leaves returns a chart's default values by dotted key.
func leaves(t *testing.T, chart helm.Chart) values {
	var defaults values
	testenv.Must(t, yaml.Unmarshal(chart["values.yaml"], &defaults))
	found := values{}
	var walk func(prefix string, group values)
	walk = func(prefix string, group values) {
		for key, value := range group {
			if inner, _ := value.(values); len(inner) > 0 {
				walk(prefix+key+".", inner)
			} else {
				found[prefix+key] = value
			}
		}
	}
	walk("", defaults)
	return found
}

// facts renders a chart with values by dotted key, and returns a line for each field of each object.
func facts(t *testing.T, chart helm.Chart, byKey values) sets.Set[string] {
	nested := values{}
	for key, value := range byKey {
		testenv.Must(t, unstructured.SetNestedField(nested, value, strings.Split(key, ".")...))
	}
	release, err := helm.Render(chart, "release", "there", nested)
	testenv.Must(t, err)
	objects, err := manifest.Parse([]byte(release.Manifest), "the chart")
	testenv.Must(t, err)
	found := sets.New[string]()
	for _, o := range objects {
		addFacts(found, o.GetNamespace()+"/"+o.String()+" ", o.Object)
	}
	return found
}

// generated matches checksums, keys and certificates, which need not be the same in two charts.
var generated = regexp.MustCompile(`^[\w+/=]{64,}$`)

// addFacts leaves out the places of items in lists, so that a new item does not move the others.
func addFacts(found sets.Set[string], path string, node any) {
	switch node := node.(type) {
	case values:
		for key, value := range node {
			addFacts(found, path+"."+key, value)
		}
	case []any:
		for _, item := range node {
			addFacts(found, path+"[]", item)
		}
	default:
		found.Insert(path + "=" + generated.ReplaceAllString(fmt.Sprint(node), "generated"))
	}
}

func effect(before, after sets.Set[string]) sets.Set[string] {
	return before.SymmetricDifference(after)
}
