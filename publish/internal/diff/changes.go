package diff

import (
	"path"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Action is what a change does to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// Change is the difference in one object.
type Change struct {
	Object string `json:"object"`
	Action Action `json:"action"`
	Diff   string `json:"diff"`
	// OnlyVersionLabels marks an update of nothing but the labels that name the chart's or the program's version.
	OnlyVersionLabels bool `json:"onlyVersionLabels,omitempty"`
}

// Changes are those of a release.
type Changes []Change

// Add records how an object changes, if it does. Either state may be nil.
func (cs *Changes) Add(o *manifest.Object, before, after *unstructured.Unstructured) error {
	name := o.GetKind() + " " + path.Join(o.GetNamespace(), o.GetName())
	text, err := unified(name, before, after)
	if text == "" {
		return err
	}
	action := Update
	if before == nil {
		action = Create
	} else if after == nil {
		action = Delete
	}
	relabelled := action == Update && reflect.DeepEqual(withoutVersion(before), withoutVersion(after))
	*cs = append(*cs, Change{Object: name, Action: action, Diff: text, OnlyVersionLabels: relabelled})
	return nil
}

func withoutVersion(o *object) *object {
	o = clean(o)
	for _, label := range []string{"helm.sh/chart", "app.kubernetes.io/version"} {
		unstructured.RemoveNestedField(o.Object, "metadata", "labels", label)
	}
	return o
}

// Count returns how many objects are created, updated and deleted.
func (cs Changes) Count() (created, updated, deleted int) {
	count := map[Action]int{}
	for _, c := range cs {
		count[c.Action]++
	}
	return count[Create], count[Update], count[Delete]
}
