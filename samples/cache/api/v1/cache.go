package v1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConditionReady is true while every server has the Cache's settings.
const ConditionReady = "Ready"

// Cache is a set of Redis servers.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
type Cache struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CacheSpec `json:"spec"`
	// +optional
	Status CacheStatus `json:"status,omitzero"`
}

// CacheSpec is what the user asks for.
type CacheSpec struct {
	// Servers is how many there are.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=9
	Servers int32 `json:"servers"`
	// MaxMemory is each server's limit. A change restarts no pod.
	MaxMemory resource.Quantity `json:"maxMemory"`
}

// CacheStatus is what the servers have said.
type CacheStatus struct {
	// Version is that of Redis.
	// +optional
	Version string `json:"version,omitempty"`
	// Conditions holds Ready.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// CacheList is a list of Caches.
//
// +kubebuilder:object:root=true
type CacheList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Cache `json:"items"`
}
