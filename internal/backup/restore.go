package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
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
	if !saved.Reason.deleted() {
		if err := s.savePresent(ctx, saved); err != nil {
			return result, fmt.Errorf("nothing is restored over the present objects, since %w", err)
		}
	}
	for _, crd := range saved.crds {
		changed, err := s.restoreCRD(ctx, crd, !saved.Reason.deleted())
		if err != nil {
			return result, fmt.Errorf("restoring the CRD %s: %w", crd.Name, err)
		}
		if changed {
			result.CRDs = append(result.CRDs, crd.Name)
		}
	}
	step := s.Progress.Step("Restoring %s", Count(len(saved.last), "object"))
	w := &writer{clients: s.Clients, saved: saved, step: step, result: result, uids: map[types.UID]types.UID{}}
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
	covered := map[types.UID]bool{}
	add := func(crd *kube.CRD, o *unstructured.Unstructured) error {
		covered[o.GetUID()] = true
		tally.Add(o.GetKind(), o.GetNamespace(), o.GetName())
		return file.Add(ctx, crd, o)
	}
	for _, old := range saved.crds {
		crd, err := s.Clients.CRD(ctx, old.Name)
		if err == nil && crd != nil && kube.InstanceResource(crd).Version != "" {
			list := s.Clients.Dynamic.Resource(kube.InstanceResource(crd)).List
			_, err = kube.Each(ctx, list, "", func(o *unstructured.Unstructured) error { return add(crd, o) })
		}
		if err != nil {
			return err
		}
	}
	err = saved.each(func(o *unstructured.Unstructured) error {
		if covered[o.GetUID()] || slices.ContainsFunc(saved.crds, func(crd *kube.CRD) bool { return defines(crd, o) }) {
			return nil
		}
		present, err := s.Clients.Get(ctx, &manifest.Object{Unstructured: *o})
		if present == nil {
			return err
		}
		return add(nil, present)
	})
	if err = errors.Join(err, file.Commit()); err == nil && tally.Total > 0 {
		s.Progress.Infof("This may change %s:\n%s\n%s", Count(tally.Total, "object"), &tally, file.Advice())
	}
	return err
}

func defines(crd *kube.CRD, o *unstructured.Unstructured) bool {
	return crd.Spec.Group == o.GroupVersionKind().Group && crd.Spec.Names.Kind == o.GetKind()
}

// restoreCRD creates a CRD that has gone. With schemas, it also puts the saved versions back into one that is there.
func (s Store) restoreCRD(ctx context.Context, saved *kube.CRD, schemas bool) (changed bool, err error) {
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
		case schemas && putVersionsBack(current, saved):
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

// putVersionsBack reports whether it changed crd. A newer version stays, as objects may be stored in it, and so does the choice of storage.
func putVersionsBack(crd, saved *kube.CRD) (changed bool) {
	for _, version := range saved.Spec.Versions {
		i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version.Name })
		if i < 0 {
			version.Storage = false
			crd.Spec.Versions, changed = append(crd.Spec.Versions, version), true
			continue
		}
		version.Storage = crd.Spec.Versions[i].Storage
		changed = changed || !equality.Semantic.DeepEqual(crd.Spec.Versions[i], version)
		crd.Spec.Versions[i] = version
	}
	return changed
}
