package ownership

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/operatorhost/operatorhost/internal/helm/helmmark"
)

// installers are the field managers of tools that apply manifests, other than Argo CD's, which vary.
var installers = []string{"kubectl", "kubectl-client-side-apply", helmmark.FieldManager, "kustomize-controller"}

// Installer names the tool that has put its mark on an object, or returns "".
func Installer(o metav1.Object) string {
	if release := helmmark.ReleaseOf(o); release.Name != "" {
		return "the Helm " + release.String()
	}
	return Reconciler(o)
}

// Reconciler names the tool that keeps an object as it has declared it, or returns "".
func Reconciler(o metav1.Object) string {
	argo, _, _ := strings.Cut(o.GetAnnotations()["argocd.argoproj.io/tracking-id"], ":")
	flux := o.GetLabels()["kustomize.toolkit.fluxcd.io/name"]
	switch {
	case o.GetLabels()["helm.toolkit.fluxcd.io/name"] != "":
		return fmt.Sprintf("the Flux HelmRelease %q", o.GetLabels()["helm.toolkit.fluxcd.io/name"])
	case argo != "":
		return fmt.Sprintf("the Argo CD application %q", argo)
	case flux != "":
		return fmt.Sprintf("the Flux Kustomization %q", flux)
	case o.GetLabels()["olm.managed"] != "":
		return "the Operator Lifecycle Manager"
	}
	return ""
}

// OwnerOf describes whoever an object belongs to, for a message.
func OwnerOf(o metav1.Object) string {
	owner := "something that left no name on it"
	if names := writers(o); len(names) > 0 {
		owner = "whoever wrote it with " + strings.Join(names, " and ")
	}
	return cmp.Or(Installer(o), owner)
}

// takenBy names whoever else has applied an object that a run created, or returns "".
func takenBy(ref Ref, o metav1.Object) string {
	names := writers(o)
	if slices.Equal(names, []string{FieldManager}) {
		// Any tool's mark came with the manifests.
		return ""
	}
	if tool := Installer(o); tool != "" {
		return tool
	}
	for _, name := range names {
		// An operator updates its Secrets and resources as a matter of course.
		// Deleting a CRD cannot be undone, so there any other writer counts.
		if name != FieldManager && (ref.IsCRD() || slices.Contains(installers, name) || strings.HasPrefix(name, "argocd")) {
			return name
		}
	}
	return ""
}

// writers returns the field managers that have written more than an object's status or CA bundle.
func writers(o metav1.Object) []string {
	var names []string
	for _, entry := range o.GetManagedFields() {
		if entry.Subresource == "" && !onlyCABundle(entry) && !slices.Contains(names, entry.Manager) {
			names = append(names, entry.Manager)
		}
	}
	return names
}

// onlyCABundle recognises a certificate rotator, which makes no claim on what it writes to.
func onlyCABundle(entry metav1.ManagedFieldsEntry) bool {
	var fields fieldpath.Set
	if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil || fields.Empty() {
		return false
	}
	only := true
	fields.Leaves().Iterate(func(path fieldpath.Path) {
		only = only && strings.HasSuffix(path.String(), ".caBundle")
	})
	return only
}
