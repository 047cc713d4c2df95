package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
	"github.com/operatorhost/operatorhost/internal/kube"
	"github.com/operatorhost/operatorhost/internal/manifest"
	"github.com/operatorhost/operatorhost/internal/ownership"
	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// crdConflict returns why not even its owner could replace a live CRD by the wanted one, or nil.
func crdConflict(ctx context.Context, r *helmrelease.Release, owner string, wanted *manifest.Object, live *unstructured.Unstructured) error {
	ref := ownership.CRD(live.GetName())
	_, redirected := live.GetAnnotations()[ownership.RedirectAnnotation]
	switch {
	case ownership.Ephemeral(ref, live):
		return heldByRun(ctx, r.Kube, owner, ref, "created it as ephemeral")
	case redirected:
		return heldByRun(ctx, r.Kube, owner, ref, "has redirected its conversion webhook")
	case live.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%s is being deleted: wait until it is gone, which the finalizers of its instances may prevent, and deploy again",
			ref)
	}
	return droppedVersions(wanted, live)
}

// heldByRun is the refusal of a CRD that a run will delete, or whose conversion goes to a run.
func heldByRun(ctx context.Context, clients *kube.Clients, owner string, ref ownership.Ref, hold string) error {
	run, err := ownership.New(clients.Config, owner)
	if err != nil {
		return err
	}
	remains, err := run.FindRemains(ctx, true)
	switch {
	case err != nil:
		return fmt.Errorf(`%s is held by a run that %s: stop that run, or if it was killed, run "apphost clean" (%w)`, ref, hold, err)
	case slices.Contains(remains.Objects, ref) || slices.Contains(remains.Redirected, ref):
		return fmt.Errorf(`%s is held by a killed run that %s: run "apphost clean" first`, ref, hold)
	}
	return fmt.Errorf(`%s is held by a live run that %s: stop that run first, and if that does not free it, run "apphost clean"`, ref, hold)
}

// droppedVersions refuses a CRD that lacks a version in which objects may be stored.
func droppedVersions(wanted *manifest.Object, live *unstructured.Unstructured) error {
	stored, _, _ := unstructured.NestedStringSlice(live.Object, "status", "storedVersions")
	storage := "VERSION"
	for _, version := range manifest.Maps(wanted.Object, "spec", "versions", "*") {
		stored = slices.DeleteFunc(stored, func(name string) bool { return version["name"] == name })
		if version["storage"] == true {
			storage = fmt.Sprint(version["name"])
		}
	}
	if len(stored) == 0 {
		return nil
	}
	return fmt.Errorf(`CRD %[1]s drops version %[2]s, in which the cluster may still store objects. To migrate them:
  1. Deploy a CRD that still has that version, with a newer one as its storage version.
  2. Rewrite every object: kubectl get %[1]s -A -o json | kubectl replace -f -
  3. Record it: kubectl patch crd %[1]s --subresource=status --type=merge -p '{"status":{"storedVersions":["%[3]s"]}}'`,
		live.GetName(), strings.Join(stored, ", "), storage)
}

// adoptable reports whether a persistent run made the CRD, and no tool has claimed it since.
func adoptable(crd metav1.Object) bool {
	return crd.GetLabels()[ownership.PersistentLabel] == ownership.Format && ownership.Installer(crd) == ""
}

// adopt hands a CRD over to the release. Its label goes, so that no other release takes it.
func adopt(ctx context.Context, r *helmrelease.Release, name string) error {
	// The dynamic client keeps fields that are newer than our types.
	crds := r.Kube.Dynamic.Resource(ownership.CRDs)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		crd, err := crds.Get(ctx, name, metav1.GetOptions{})
		if err != nil || !adoptable(crd) {
			return kube.IgnoreNotFound(err)
		}
		unstructured.RemoveNestedField(crd.Object, "metadata", "labels", ownership.PersistentLabel)
		r.Helm.ID().Mark(crd)
		_, err = crds.Update(ctx, crd, metav1.UpdateOptions{FieldManager: helmmark.FieldManager})
		return err
	})
}
