// Package v1alpha1 is the omni sample's API.
//
// +kubebuilder:object:generate=true
// +groupName=omni.operatorhost.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "omni.operatorhost.dev", Version: "v1alpha1"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&OmniConnection{}, &OmniConnectionList{},
		&OmniCluster{}, &OmniClusterList{},
		&OmniControlPlane{}, &OmniControlPlaneList{},
		&OmniWorkers{}, &OmniWorkersList{},
		&OmniMachine{}, &OmniMachineList{},
		&OmniKubeconfigExport{}, &OmniKubeconfigExportList{},
		&OmniHelmRelease{}, &OmniHelmReleaseList{},
		&OmniSecretSync{}, &OmniSecretSyncList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
