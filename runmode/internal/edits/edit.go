package edits

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/mergepatch"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/internal/manifest"
)

// Edit is an object's YAML as it was shown, as the user left it, and as it would be shown now.
// Only what the user changed is written, so a masked value stays as it is, and so does what the operator wrote meanwhile.
type Edit struct{ Shown, Edited, Present string }

// Edit fails if the server would drop a field. It fails with a conflict if t is no longer the newest version, and can then be called again.
func (e *Editor) Edit(ctx context.Context, t Target, edit Edit) (result string, err error) {
	if err := e.Allowed(); err != nil {
		return "", err
	}
	patch, err := edit.patch()
	if err != nil {
		return "", err
	}
	if string(patch) == "{}" {
		return "Nothing was changed.", nil
	}
	// The patch is applied here, since the server's refusal of a patch quotes the whole object.
	data, err := t.MarshalJSON()
	if err == nil {
		data, err = jsonpatch.MergePatch(data, patch)
	}
	var edited unstructured.Unstructured
	if err == nil {
		err = edited.UnmarshalJSON(data)
	}
	if err != nil {
		return "", err
	}
	options := metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	if _, err := e.client(t).Update(ctx, &edited, options); err != nil {
		return "", fmt.Errorf("the cluster refuses the edit: %w", err)
	}
	return fmt.Sprintf("Saved %s.", t), nil
}

func (e Edit) patch() ([]byte, error) {
	ours, err := difference(e.Shown, e.Edited)
	if err != nil {
		return nil, err
	}
	theirs, err := difference(e.Shown, e.Present)
	if err != nil {
		return nil, err
	}
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, {"status"}} {
		if _, found, _ := unstructured.NestedFieldNoCopy(ours, path...); found {
			return nil, fmt.Errorf("an edit cannot change the object's %s", path[len(path)-1])
		}
	}
	patch, err := json.Marshal(ours)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(patch, []byte(event.Mask)) {
		return nil, fmt.Errorf("the edit would write %s in place of a secret, as a list or a text is written whole: use kubectl edit", event.Mask)
	}
	if conflict, err := mergepatch.HasConflicts(ours, theirs); conflict || err != nil {
		return nil, errors.Join(errors.New("somebody has changed the same field since you began: copy your text, cancel, and edit again"), err)
	}
	return patch, nil
}

// difference returns the merge patch between two texts, which is empty and not nil if they are alike.
func difference(from, to string) (patch map[string]any, err error) {
	before, err := asJSON(from)
	if err != nil {
		return nil, err
	}
	after, err := asJSON(to)
	if err != nil {
		return nil, err
	}
	data, err := jsonpatch.CreateMergePatch(before, after)
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(data, &patch)
	return patch, err
}

func asJSON(text string) ([]byte, error) {
	objects, err := manifest.Parse([]byte(text), "the YAML")
	if err != nil {
		return nil, err
	}
	if len(objects) != 1 {
		return nil, fmt.Errorf("the YAML holds %d objects, and must hold one", len(objects))
	}
	return json.Marshal(objects[0].Object)
}
