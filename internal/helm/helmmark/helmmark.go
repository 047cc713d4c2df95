// Package helmmark reads and writes the marks by which Helm knows a release's
// objects. It is apart from package helm so that using it links no Helm.
package helmmark

import (
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// FieldManager is the helm program's name for itself. Writing under it lets Helm 4 take the fields over with no conflict.
	FieldManager = "helm"
	// Selector selects the objects of every release.
	Selector = managedByLabel + "=" + managedBy

	managedByLabel      = "app.kubernetes.io/managed-by"
	managedBy           = "Helm"
	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
)

// Release identifies a release.
type Release struct{ Name, Namespace string }

// ReleaseOf returns the release that an object belongs to. Its name is "" if there is none.
func ReleaseOf(o metav1.Object) Release {
	return Release{Name: o.GetAnnotations()[nameAnnotation], Namespace: o.GetAnnotations()[namespaceAnnotation]}
}

func (r Release) String() string {
	return fmt.Sprintf("release %q in namespace %s", r.Name, r.Namespace)
}

// Owns reports whether the object belongs to the release.
func (r Release) Owns(o metav1.Object) bool { return ReleaseOf(o) == r }

// Mark makes an object the release's, as Helm does when it applies one.
func (r Release) Mark(o metav1.Object) {
	meta := metav1.ObjectMeta{Labels: o.GetLabels(), Annotations: o.GetAnnotations()}
	metav1.SetMetaDataLabel(&meta, managedByLabel, managedBy)
	metav1.SetMetaDataAnnotation(&meta, nameAnnotation, r.Name)
	metav1.SetMetaDataAnnotation(&meta, namespaceAnnotation, r.Namespace)
	o.SetLabels(meta.Labels)
	o.SetAnnotations(meta.Annotations)
}

// Unmark makes an object no release's.
func Unmark(o metav1.Object) {
	annotations := o.GetAnnotations()
	delete(annotations, nameAnnotation)
	o.SetAnnotations(annotations)
}

// Kept reports whether an object asks Helm never to delete it.
func Kept(o metav1.Object) bool { return o.GetAnnotations()["helm.sh/resource-policy"] == "keep" }

// IsTest reports whether an object is a hook that only "helm test" creates.
func IsTest(o metav1.Object) bool {
	return strings.HasPrefix(o.GetAnnotations()["helm.sh/hook"], "test")
}

// SkippedByInstall reports whether an object is a hook for other events only, such as a deletion or an upgrade.
func SkippedByInstall(o metav1.Object) bool {
	events := o.GetAnnotations()["helm.sh/hook"]
	return events != "" && !strings.Contains(strings.ToLower(events), "-install")
}

// ForgetRelease removes the annotations that name an object's release. Helm sets them at every install.
func ForgetRelease(o metav1.Object) {
	annotations := o.GetAnnotations()
	before := len(annotations)
	delete(annotations, nameAnnotation)
	delete(annotations, namespaceAnnotation)
	switch {
	case len(annotations) == before:
	case len(annotations) == 0:
		o.SetAnnotations(nil)
	default:
		o.SetAnnotations(annotations)
	}
}

// IsRecord reports whether a Secret is one in which Helm keeps a revision of a release.
func IsRecord(o metav1.Object) bool {
	return o.GetLabels()["owner"] == "helm" && strings.HasPrefix(o.GetName(), "sh.helm.release.")
}

// Strip removes the labels and annotations that would make an object that kubectl applies look like Helm's.
func Strip(o metav1.Object) {
	isHelms := func(key, value string) bool {
		return strings.HasPrefix(key, "helm.sh/") || key == "app.kubernetes.io/managed-by" && value == "Helm"
	}
	without := func(all map[string]string) map[string]string {
		maps.DeleteFunc(all, isHelms)
		if len(all) == 0 {
			return nil
		}
		return all
	}
	o.SetLabels(without(o.GetLabels()))
	o.SetAnnotations(without(o.GetAnnotations()))
}
