package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
)

const (
	fieldManager     = "apphost-restore"
	establishTimeout = time.Minute
)

// Result is what a restore did.
type Result struct {
	// CRDs names those that were created, or whose schemas were put back.
	CRDs []string `json:"crds"`
	// Created had gone, Updated had changed, and Unchanged were as they had been saved.
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	// Newer were left alone, since somebody has made another object of the same name.
	Newer  int `json:"newer"`
	Failed int `json:"failed"`
}

// SameCluster reports false if the store's cluster is known not to be the one that the file came from.
func (s Store) SameCluster(ctx context.Context, saved *Saved) bool {
	here := clusterUID(ctx, s.Clients)
	return here == "" || saved.ClusterUID == "" || here == saved.ClusterUID
}

// Restore puts a file's objects back, with their status and their owners. It can be run again after a failure.
// It loses nothing itself: what it is about to overwrite, it first saves to a file of its own.
func (s Store) Restore(ctx context.Context, saved *Saved) (Result, error) {
	result := Result{CRDs: []string{}}
	schemas := !saved.Reason.deleted()
	if schemas {
		err := s.savePresent(ctx, saved)
		if err != nil && saved.Reason != Takeover {
			return result, fmt.Errorf("nothing is restored over the present objects, since %w", err)
		}
		// The instances may be unreadable until the old conversion webhook is back, which must not wait for them.
		if err != nil {
			s.Progress.Warnf("the CRDs keep their present schemas, as older ones might prune instances that could not be saved: %v", err)
			schemas = false
		}
	}
	for _, crd := range saved.crds {
		changed, err := s.restoreCRD(ctx, crd, func(current *kube.CRD) {
			if schemas {
				putVersionsBack(current, crd, saved.Reason == Takeover)
			}
			if saved.Reason == Takeover {
				current.Labels, current.Annotations, current.Spec.Conversion = crd.Labels, crd.Annotations, crd.Spec.Conversion
			}
		})
		if err != nil {
			return result, fmt.Errorf("restoring the CRD %s: %w", crd.Name, err)
		}
		if changed {
			result.CRDs = append(result.CRDs, crd.Name)
		}
	}
	step := s.Progress.Step("Restoring %s", Count(len(saved.last), "object"))
	w := &writer{clients: s.Clients, saved: saved, step: step, result: result, uids: map[types.UID]types.UID{}, early: map[types.UID]bool{}}
	err := step.Done(w.writeAll(ctx))
	if w.newer.Total > 0 {
		s.Progress.Warnf("%s stayed as found, being newer than the file; delete one to have it restored:\n%s", Count(w.newer.Total, "object"), &w.newer)
	}
	return w.result, err
}

// savePresent covers all instances of the file's CRDs, since an older schema may prune any of them.
func (s Store) savePresent(ctx context.Context, saved *Saved) (err error) {
	file := s.NewFile(Restored)
	defer func() { err = errors.Join(err, file.Close()) }()
	var tally Tally
	for _, old := range saved.crds {
		crd, err := s.Clients.CRD(ctx, old.Name)
		if err != nil {
			return err
		}
		// A takeover's file has no instances, so only a schema could change them.
		if crd == nil || kube.InstanceResource(crd).Version == "" ||
			(saved.Reason == Takeover && equality.Semantic.DeepEqual(crd.Spec.Versions, old.Spec.Versions)) {
			continue
		}
		_, err = kube.Each(ctx, s.Clients.Dynamic.Resource(kube.InstanceResource(crd)).List, "", func(o *unstructured.Unstructured) error {
			tally.Add(o.GetKind(), o.GetNamespace(), o.GetName())
			return file.Add(ctx, crd, o)
		})
		if err != nil {
			return err
		}
	}
	if err = file.Commit(); err == nil && tally.Total > 0 {
		s.Progress.Infof("Putting the earlier state back may change %s:\n%s\n%s", Count(tally.Total, "object"), &tally, file.Advice())
	}
	return err
}

// restoreCRD creates a CRD that has gone. One that is there is given to revert.
func (s Store) restoreCRD(ctx context.Context, saved *kube.CRD, revert func(*kube.CRD)) (changed bool, err error) {
	reverts := func(crd *kube.CRD) bool {
		before := crd.DeepCopy()
		revert(crd)
		return !equality.Semantic.DeepEqual(before, crd)
	}
	err = kube.Until(ctx, establishTimeout, func(ctx context.Context) error {
		current, err := s.Clients.CRD(ctx, saved.Name)
		switch {
		case err != nil:
			return err
		case current == nil:
			fresh := &kube.CRD{ObjectMeta: metav1.ObjectMeta{Name: saved.Name, Labels: saved.Labels, Annotations: saved.Annotations}, Spec: saved.Spec}
			_, err = s.Clients.CRDs.Create(ctx, fresh, metav1.CreateOptions{FieldManager: fieldManager})
		case current.DeletionTimestamp != nil:
			return kube.NotYet("the cluster's is still being deleted")
		case !changed && reverts(current):
			_, err = s.Clients.CRDs.Update(ctx, current, metav1.UpdateOptions{FieldManager: fieldManager})
		default:
			return s.Clients.CRDServed(ctx, saved.Name)
		}
		if err != nil && !kube.IsRace(err) {
			return err
		}
		changed = changed || err == nil
		return kube.NotYet("it is not served yet")
	})
	return changed, err
}

// putVersionsBack keeps a newer version in which objects may be stored. With storage, the saved version is the one to store in again.
func putVersionsBack(crd, saved *kube.CRD, storage bool) {
	versions := slices.Clone(saved.Spec.Versions)
	for _, version := range crd.Spec.Versions {
		inSaved := slices.ContainsFunc(versions, named(version.Name))
		if !inSaved && (!storage || slices.Contains(crd.Status.StoredVersions, version.Name)) {
			version.Storage = false
			versions = append(versions, version)
		}
	}
	if present, _ := apihelpers.GetCRDStorageVersion(crd); !storage {
		for i := range versions {
			versions[i].Storage = versions[i].Name == present
		}
	}
	crd.Spec.Versions = versions
}

func named(name string) func(apiextensionsv1.CustomResourceDefinitionVersion) bool {
	return func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == name }
}
