package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

const (
	// schemaDelay covers the moment in which the server still checks objects against the schema that was just replaced.
	schemaDelay   = 5 * time.Second
	shownFailures = 5
)

// writer puts the objects of one file into a cluster.
type writer struct {
	clients *kube.Clients
	saved   *Saved
	step    *progress.Step
	// namespaces are those that are known to exist.
	namespaces sync.Map

	mu sync.Mutex
	// uids maps the saved UID of each object that has been dealt with to its present one, or to "" after a failure.
	uids map[types.UID]types.UID
	// early has the saved UIDs of the objects that createData made.
	early    map[types.UID]bool
	result   Result
	newer    Tally
	failures []error
}

// writeAll goes through the file once for each level of ownership. An owner gets a new
// UID, and the garbage collector would delete at once an object that named the old one.
func (w *writer) writeAll(ctx context.Context) error {
	schemasDue := time.Now().Add(schemaDelay)
	if err := w.createData(ctx); err != nil {
		return err
	}
	for waitForOwners := true; len(w.uids) < len(w.saved.last); {
		before := maps.Clone(w.uids)
		var group errgroup.Group
		group.SetLimit(kube.Parallel)
		err := w.saved.each(func(o *unstructured.Unstructured) error {
			_, done := before[o.GetUID()]
			if !done && (!waitForOwners || w.ownersDone(o, before)) {
				group.Go(func() error { return w.record(ctx, o, schemasDue) })
			}
			return context.Cause(ctx)
		})
		if err := errors.Join(err, group.Wait()); err != nil {
			return err
		}
		// Objects that own each other would wait for ever.
		waitForOwners = len(w.uids) > len(before)
	}
	if w.result.Failed > 0 {
		return fmt.Errorf("%s could not be restored; mend the cause and run this again:\n%w", Count(w.result.Failed, "object"), errors.Join(w.failures...))
	}
	return nil
}

func (w *writer) ownersDone(o *unstructured.Unstructured, done map[types.UID]types.UID) bool {
	for _, owner := range o.GetOwnerReferences() {
		_, saved := w.saved.last[owner.UID]
		if _, isDone := done[owner.UID]; saved && !isDone {
			return false
		}
	}
	return true
}

func (w *writer) record(ctx context.Context, saved *unstructured.Unstructured, schemasDue time.Time) error {
	var uid types.UID
	var counter *int
	err := kube.Until(ctx, kube.StallTimeout, func(ctx context.Context) (err error) {
		uid, counter, err = w.write(ctx, saved)
		refused := apierrors.IsBadRequest(err) || apierrors.IsInvalid(err)
		if kube.IsRace(err) || (refused && len(w.result.CRDs) > 0 && time.Now().Before(schemasDue)) {
			return kube.NotYet("%w", err)
		}
		return err
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		uid, counter = "", &w.result.Failed
		if len(w.failures) < shownFailures {
			w.failures = append(w.failures, fmt.Errorf("  %s %s: %w", saved.GetKind(), kube.InstanceOf("", saved).Path(), err))
		}
	}
	if counter == &w.result.Newer {
		w.newer.Add(saved.GetKind(), saved.GetNamespace(), saved.GetName())
	}
	*counter++
	w.uids[saved.GetUID()] = uid
	w.step.Detail("%d done", len(w.uids))
	if _, stalled := errors.AsType[*kube.TimeoutError](err); stalled {
		return fmt.Errorf("restoring %s %s: %w", saved.GetKind(), saved.GetName(), err)
	}
	return nil
}

// write returns the object's present UID, and which of the result's counters it belongs to.
func (w *writer) write(ctx context.Context, saved *unstructured.Unstructured) (types.UID, *int, error) {
	client, err := w.clients.For(ctx, &manifest.Object{Unstructured: *saved})
	if err != nil {
		return "", nil, err
	}
	current, err := client.Get(ctx, saved.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		owners, err := w.presentOwners(ctx, saved)
		if err != nil {
			return "", nil, err
		}
		current, err = w.create(ctx, client, saved, owners)
		if err != nil {
			return "", nil, err
		}
		return current.GetUID(), &w.result.Created, writeStatus(ctx, client, saved, current)
	case err != nil:
		return "", nil, err
	case w.createdEarly(saved):
		return current.GetUID(), &w.result.Created, w.giveOwners(ctx, client, saved, current)
	case w.saved.Reason == Takeover:
		return current.GetUID(), &w.result.Updated, overwrite(ctx, client, saved, current)
	case current.GetDeletionTimestamp() != nil && current.GetUID() == saved.GetUID() && w.saved.Reason.deleted():
		return "", nil, errors.New("it is still being deleted")
	case equality.Semantic.DeepEqual(content(saved), content(current)):
		// An earlier try may have created it and no more.
		if current.Object["status"] == nil || !w.saved.Reason.deleted() {
			err = writeStatus(ctx, client, saved, current)
		}
		if err == nil && w.saved.Reason.deleted() && isData(saved) {
			err = w.giveOwners(ctx, client, saved, current)
		}
		return current.GetUID(), &w.result.Unchanged, err
	case w.saved.Reason.deleted() || current.GetUID() != saved.GetUID():
		return current.GetUID(), &w.result.Newer, nil
	}
	update := saved.DeepCopy()
	update.Object["metadata"] = current.Object["metadata"]
	if current, err = client.Update(ctx, update, metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: strict}); err != nil {
		return "", nil, err
	}
	return current.GetUID(), &w.result.Updated, writeStatus(ctx, client, saved, current)
}

// overwrite puts back an object that a deploy adopted, with its marks. If the deploy made it anew, so does this.
func overwrite(ctx context.Context, client dynamic.ResourceInterface, saved, current *unstructured.Unstructured) error {
	update := saved.DeepCopy()
	update.Object["metadata"] = current.DeepCopy().Object["metadata"]
	update.SetLabels(saved.GetLabels())
	update.SetAnnotations(saved.GetAnnotations())
	_, err := client.Update(ctx, update, metav1.UpdateOptions{FieldManager: fieldManager})
	if !apierrors.IsInvalid(err) || current.GetUID() == saved.GetUID() {
		return err
	}
	options := metav1.NewPreconditionDeleteOptions(string(current.GetUID()))
	options.PropagationPolicy = new(metav1.DeletePropagationBackground)
	return cmp.Or(kube.IgnoreNotFound(client.Delete(ctx, current.GetName(), *options)), kube.NotYet("%w", err))
}

// strict has the server refuse a field that it would otherwise drop.
const strict = metav1.FieldValidationStrict

func content(o *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(o.Object)
	delete(fields, "metadata")
	delete(fields, "status")
	if spec, ok := fields["spec"].(map[string]any); ok && isClaim(o) {
		// A restored claim may have another volume.
		spec = maps.Clone(spec)
		delete(spec, "volumeName")
		fields["spec"] = spec
	}
	return fields
}

func (w *writer) create(
	ctx context.Context, client dynamic.ResourceInterface, saved *unstructured.Unstructured, owners []metav1.OwnerReference,
) (*unstructured.Unstructured, error) {
	if err := w.ensureNamespace(ctx, saved.GetNamespace()); err != nil {
		return nil, err
	}
	o := saved.DeepCopy()
	delete(o.Object, "metadata")
	o.SetName(saved.GetName())
	o.SetGenerateName(saved.GetGenerateName())
	o.SetNamespace(saved.GetNamespace())
	o.SetLabels(saved.GetLabels())
	o.SetAnnotations(saved.GetAnnotations())
	o.SetFinalizers(saved.GetFinalizers())
	o.SetOwnerReferences(owners)
	ownership.Unmark(o)
	if isClaim(o) {
		if err := rebind(ctx, w.clients, o, saved.GetUID()); err != nil {
			return nil, err
		}
	}
	return client.Create(ctx, o, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: strict})
}

func (w *writer) ensureNamespace(ctx context.Context, name string) error {
	if _, ensured := w.namespaces.Load(name); ensured || name == "" {
		return nil
	}
	_, err := w.clients.EnsureNamespace(ctx, name, nil)
	if err == nil {
		w.namespaces.Store(name, true)
	}
	return err
}

// presentOwners gives each owner its present UID, and leaves out one that is no longer there.
func (w *writer) presentOwners(ctx context.Context, o *unstructured.Unstructured) (present []metav1.OwnerReference, err error) {
	for _, owner := range o.GetOwnerReferences() {
		w.mu.Lock()
		uid := w.uids[owner.UID]
		w.mu.Unlock()
		if uid == "" {
			wanted := &manifest.Object{}
			wanted.SetAPIVersion(owner.APIVersion)
			wanted.SetKind(owner.Kind)
			wanted.SetNamespace(o.GetNamespace())
			wanted.SetName(owner.Name)
			found, err := w.clients.Get(ctx, wanted)
			if err != nil && !meta.IsNoMatchError(err) {
				return nil, err
			}
			if found == nil {
				continue
			}
			uid = found.GetUID()
		}
		owner.UID = uid
		present = append(present, owner)
	}
	return present, nil
}

// writeStatus is for a custom resource whose status is a subresource, which a create or an update ignores.
func writeStatus(ctx context.Context, client dynamic.ResourceInterface, saved, current *unstructured.Unstructured) error {
	custom := strings.Contains(saved.GroupVersionKind().Group, ".")
	if !custom || saved.Object["status"] == nil || equality.Semantic.DeepEqual(saved.Object["status"], current.Object["status"]) {
		return nil
	}
	patch, err := json.Marshal([]map[string]any{{"op": "add", "path": "/status", "value": saved.Object["status"]}})
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: strict}
	_, err = client.Patch(ctx, current.GetName(), types.JSONPatchType, patch, options, "status")
	if apierrors.IsNotFound(err) {
		_, err = client.Patch(ctx, current.GetName(), types.JSONPatchType, patch, options)
	}
	return err
}
