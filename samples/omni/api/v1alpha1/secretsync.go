package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OmniSecretSyncSpec says what to copy, and where. Only data and type are copied.
type OmniSecretSyncSpec struct {
	ClusterRef          Ref           `json:"clusterRef"`
	KubeconfigSecretRef KubeconfigRef `json:"kubeconfigSecretRef"`
	SourceSecretRef     Ref           `json:"sourceSecretRef"`
	TargetSecretRef     TargetRef     `json:"targetSecretRef"`
	// Type defaults to the source's.
	Type            corev1.SecretType `json:"type,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
	CreateNamespace bool              `json:"createNamespace,omitempty"`
	// +kubebuilder:validation:Enum=Delete;Orphan
	DeletionPolicy string `json:"deletionPolicy"`
}

// TargetRef names an object in the workload cluster.
type TargetRef struct {
	Ref `json:",inline"`
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`
}

// OmniSecretSyncStatus has the conditions Ready, Accepted and Synced.
type OmniSecretSyncStatus struct {
	Status                `json:",inline"`
	SourceSecretName      string            `json:"sourceSecretName,omitempty"`
	TargetSecretName      string            `json:"targetSecretName,omitempty"`
	TargetSecretNamespace string            `json:"targetSecretNamespace,omitempty"`
	TargetSecretType      corev1.SecretType `json:"targetSecretType,omitempty"`
	ContentHash           string            `json:"contentHash,omitempty"`
	LastAttemptTime       *metav1.Time      `json:"lastAttemptTime,omitempty"`
	LastSyncTime          *metav1.Time      `json:"lastSyncTime,omitempty"`
	LastError             string            `json:"lastError,omitempty"`
}

// OmniSecretSync copies a Secret into a workload cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=omnisecretsyncs,categories=omni
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OmniSecretSync struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OmniSecretSyncSpec   `json:"spec"`
	Status            OmniSecretSyncStatus `json:"status,omitempty"`
}

// Common returns the part of the status that all kinds share.
func (o *OmniSecretSync) Common() *Status { return &o.Status.Status }

// OmniSecretSyncList is a list of OmniSecretSync objects.
//
// +kubebuilder:object:root=true
type OmniSecretSyncList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniSecretSync `json:"items"`
}
