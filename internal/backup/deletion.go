package backup

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/internal/progress"
)

const parallelLists = 8

// Deletion saves what deleting CRDs takes along: their instances, other than a run's own seeds, and the data that those own.
// It goes on watching until Close, so that an instance that is created at the last moment is saved too.
type Deletion struct {
	store   Store
	file    *File
	watches sync.WaitGroup
	// life ends the watches.
	life context.Context
	end  context.CancelFunc

	mu    sync.Mutex
	saved map[types.UID]savedCopy
	// untold are the objects that the user has not heard of yet, and namespaces are those of all.
	untold     Tally
	namespaces map[string]bool
	lateErr    error
	// failed says that the last save did not complete, so that the command deletes nothing more.
	failed bool
}

// savedCopy describes the last copy of an object that was saved.
type savedCopy struct {
	version       string
	hasFinalizers bool
}

// NewDeletion does no I/O.
func (s Store) NewDeletion(reason Reason) *Deletion {
	life, end := context.WithCancel(context.Background())
	return &Deletion{store: s, file: s.NewFile(reason), life: life, end: end, saved: map[types.UID]savedCopy{}, namespaces: map[string]bool{}}
}

// Save returns once all is on the disk, and has told the user of it. It may be called again for a CRD, and returns only what is new.
func (d *Deletion) Save(ctx context.Context, crds []*kube.CRD) (Tally, error) {
	step := d.store.Progress.LongStep("Saving the instances that are about to be deleted")
	group, listing := errgroup.WithContext(ctx)
	group.SetLimit(parallelLists)
	for _, crd := range crds {
		group.Go(func() error {
			if err := d.saveInstances(listing, crd, step); err != nil {
				return fmt.Errorf("the CRD %s and its instances are not deleted, since %w", crd.Name, err)
			}
			return nil
		})
	}
	err := group.Wait()
	if err == nil {
		if err = errors.Join(d.saveOwned(ctx), d.file.Commit()); err != nil {
			err = fmt.Errorf("the CRDs and their instances are not deleted, since %w", err)
		}
	}
	d.setFailed(err)
	if step.Done(err) != nil {
		return Tally{}, err
	}
	return d.tell("deleting " + describe(crds) + " deletes %s that apphost did not create"), nil
}

// SaveObjects is Save for objects of a release, which are deleted without their CRDs.
func (d *Deletion) SaveObjects(ctx context.Context, objects []*unstructured.Unstructured) (err error) {
	defer func() { d.setFailed(err) }()
	for _, o := range objects {
		if err == nil {
			err = d.addData(ctx, o)
		}
	}
	if err == nil {
		err = errors.Join(d.saveOwned(ctx), d.file.Commit())
	}
	if err != nil {
		return fmt.Errorf("the release's objects hold what others wrote, and %w", err)
	}
	d.tell("this deletes %s with data that the chart does not have")
	return nil
}

// SaveInstance is Save for one custom resource, which is deleted without its CRD. A seed is saved too, since it may have been edited.
func (d *Deletion) SaveInstance(ctx context.Context, crd *kube.CRD, o *unstructured.Unstructured) (Tally, error) {
	_, err := d.add(ctx, ownership.Plain(crd), o)
	if err == nil {
		err = errors.Join(d.saveOwned(ctx), d.file.Commit())
	}
	d.setFailed(err)
	if err != nil {
		return Tally{}, fmt.Errorf("%s %s and what it owns are not deleted, since %w", o.GetKind(), o.GetName(), err)
	}
	return d.tell("deleting a " + o.GetKind() + " in the dashboard deletes %s"), nil
}

// Advice says how to restore what was saved.
func (d *Deletion) Advice() string { return d.file.Advice() }

func (d *Deletion) setFailed(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failed = err != nil
}

func describe(crds []*kube.CRD) string {
	if len(crds) == 1 {
		return "the instances of the CRD " + crds[0].Name
	}
	return fmt.Sprintf("the instances of %d CRDs", len(crds))
}

// tell takes a message with a place for the number of objects.
func (d *Deletion) tell(message string) Tally {
	d.mu.Lock()
	told := d.untold
	d.untold = Tally{}
	d.mu.Unlock()
	if told.Total > 0 {
		d.store.Progress.Warnf("%s:\n%s\n%s", strings.Replace(message, "%s", Count(told.Total, "object"), 1), &told, d.file.Advice())
	}
	return told
}

func (d *Deletion) saveInstances(ctx context.Context, crd *kube.CRD, step *progress.Step) error {
	resource := kube.InstanceResource(crd)
	if resource.Version == "" {
		if crd.Generation > 1 {
			return errors.New("it serves no version in which they could be read")
		}
		return nil
	}
	client, plain := d.store.Clients.Dynamic.Resource(resource), ownership.Plain(crd)
	version, err := kube.Each(ctx, client.List, "", func(o *unstructured.Unstructured) error {
		total, err := d.add(ctx, plain, o)
		step.Detail("%d saved", total)
		return err
	})
	if err != nil {
		if errors.Is(err, errNotWritten) {
			return err
		}
		return kube.IgnoreNotFound(fmt.Errorf("they cannot be read: %w", err))
	}
	// Somebody who may list but not watch has a gap of one round trip.
	if changes, err := client.Watch(d.life, metav1.ListOptions{ResourceVersion: version}); err == nil {
		d.watches.Go(func() { d.saveLate(plain, changes) })
	}
	return nil
}

func (d *Deletion) saveLate(crd *kube.CRD, changes watch.Interface) {
	defer changes.Stop()
	for change := range changes.ResultChan() {
		o, ok := change.Object.(*unstructured.Unstructured)
		if !ok || change.Type == watch.Deleted || change.Type == watch.Error || d.beingDeleted(o) {
			continue
		}
		if _, err := d.add(d.life, crd, o); err != nil {
			d.mu.Lock()
			d.lateErr = fmt.Errorf("%s %s was written while its CRD was being deleted, and %w", o.GetKind(), o.GetName(), err)
			d.mu.Unlock()
		}
	}
}

// beingDeleted recognises the changes that the deletion itself makes. It may clear finalizers before the server has set a timestamp.
func (d *Deletion) beingDeleted(o *unstructured.Unstructured) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	last, known := d.saved[o.GetUID()]
	return known && (o.GetDeletionTimestamp() != nil || (last.hasFinalizers && len(o.GetFinalizers()) == 0))
}

// add returns how many objects are saved.
func (d *Deletion) add(ctx context.Context, crd *kube.CRD, o *unstructured.Unstructured) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	last, known := d.saved[o.GetUID()]
	seed := d.file.reason != Destroy && d.file.reason != Dashboard && ownership.Ephemeral(ownership.Ref{}, o)
	if seed || last.version == o.GetResourceVersion() {
		return len(d.saved), nil
	}
	if !known {
		d.untold.Add(o.GetKind(), o.GetNamespace(), o.GetName())
	}
	d.saved[o.GetUID()] = savedCopy{version: o.GetResourceVersion(), hasFinalizers: len(o.GetFinalizers()) > 0}
	d.namespaces[o.GetNamespace()] = true
	err := d.file.Add(ctx, crd, o)
	if err != nil {
		delete(d.saved, o.GetUID())
	}
	return len(d.saved), err
}

// Path is that of the file, or empty if there was nothing to save.
func (d *Deletion) Path() string { return d.file.Path() }

// Close is for after the CRDs have gone, or have been kept.
func (d *Deletion) Close() error {
	d.end()
	d.watches.Wait()
	if d.failed {
		d.file.Discard()
		return d.lateErr
	}
	if err := errors.Join(d.lateErr, d.file.Close()); err != nil {
		return err
	}
	d.tell("somebody created %s while the CRDs were being deleted")
	return nil
}
