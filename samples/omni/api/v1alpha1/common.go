package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The types of condition.
const (
	Ready     = "Ready"
	Reachable = "Reachable"
	Stalled   = "Stalled"
	Validated = "Validated"
	Synced    = "Synced"
	Accepted  = "Accepted"
	Exported  = "Exported"
	Released  = "Released"
)

// Orphan is the deletion policy that leaves things behind.
const Orphan = "Orphan"

// Status is what every kind reports.
type Status struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// IsReady says whether the Ready condition is true.
func (s *Status) IsReady() bool { return meta.IsStatusConditionTrue(s.Conditions, Ready) }

// Ref names an object in the same namespace.
type Ref struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// KubeconfigRef names a kubeconfig in a Secret of the same namespace.
type KubeconfigRef struct {
	Ref `json:",inline"`
	// +kubebuilder:default=kubeconfig
	Key string `json:"key,omitempty"`
}

// Patch is a Talos machine configuration patch, either inline or in a file.
type Patch struct {
	Name string `json:"name,omitempty"`
	// IDOverride replaces the generated ID of the patch.
	IDOverride  string            `json:"idOverride,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// File is relative to the cluster's templateRoot.
	File   string                `json:"file,omitempty"`
	Inline *runtime.RawExtension `json:"inline,omitempty"`
}

// MachineConfig can be set for a cluster, a machine set or one machine.
type MachineConfig struct {
	Patches          []Patch  `json:"patches,omitempty"`
	SystemExtensions []string `json:"systemExtensions,omitempty"`
	// KernelArgs apply to static machines.
	KernelArgs []string `json:"kernelArgs,omitempty"`
}
