package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/client-go/util/retry"

	"github.com/operatorhost/operatorhost/internal/event"
	"github.com/operatorhost/operatorhost/runmode/internal/edits"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry"
	"github.com/operatorhost/operatorhost/runmode/internal/telemetry/objects"
)

// maxEdit holds two copies of the largest object that a cluster stores.
const maxEdit = 8 << 20

// writes answers the requests that change a cluster. Each returns what it did, in words.
type writes struct{ pages clusterPages }

// beforeTeardown keeps an object from being created after the run has removed its own.
func (w writes) beforeTeardown() error {
	if status, _ := w.pages.journal.Status(); status.Phase == event.PhaseEnding || status.Phase == event.PhaseEnded {
		return errors.New("the run is ending, and changes nothing more")
	}
	return nil
}

// target refuses an object that has taken the name of the one that the user was looking at.
func (w writes) target(r *http.Request) (requested, error) {
	if err := w.beforeTeardown(); err != nil {
		return requested{}, err
	}
	o, err := w.pages.read(r)
	if id := r.URL.Query().Get("id"); err == nil && id != "" && id != string(o.GetUID()) {
		err = fmt.Errorf("%s has been deleted and created again: look at the new one first", o.Target)
	}
	return o, err
}

func (w writes) reconcile(r *http.Request) (string, error) {
	o, err := w.target(r)
	if err != nil {
		return "", err
	}
	owned, err := o.operator.Objects.Owned(r.Context(), o)
	if err != nil {
		return "", err
	}
	return o.operator.Editor.Reconcile(r.Context(), o.Target, owned.Children)
}

func (w writes) delete(r *http.Request) (string, error) {
	o, err := w.target(r)
	if err != nil {
		return "", err
	}
	return o.operator.Editor.Delete(r.Context(), o.Target)
}

func (w writes) edit(r *http.Request) (result string, err error) {
	var body struct{ Shown, Edited string }
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxEdit)).Decode(&body); err != nil {
		return "", fmt.Errorf("reading the edit: %w", err)
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		o, err := w.target(r)
		if err != nil {
			return err
		}
		present, err := objects.Editable(o.Unstructured, w.pages.journal.Secrets.Mask)
		if err == nil {
			result, err = o.operator.Editor.Edit(r.Context(), o.Target, edits.Edit{Shown: body.Shown, Edited: body.Edited, Present: present})
		}
		return err
	})
	return result, err
}

func (w writes) apply(r *http.Request) (string, error) {
	if err := w.beforeTeardown(); err != nil {
		return "", err
	}
	operators, name := w.pages.telemetry.Operators(), r.URL.Query().Get("operator")
	i := slices.IndexFunc(operators, func(o telemetry.Operator) bool { return o.Name == name })
	if i < 0 {
		return "", fmt.Errorf("no operator %q is installed: choose a sample from the list", name)
	}
	return operators[i].Editor.Apply(r.Context(), r.URL.Query().Get("file"))
}
