package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OmniKubeconfigExportSpec asks for a workload cluster's kubeconfig.
type OmniKubeconfigExportSpec struct {
	ClusterRef      Ref            `json:"clusterRef"`
	TargetSecretRef KubeconfigRef  `json:"targetSecretRef"`
	ServiceAccount  ServiceAccount `json:"serviceAccount"`
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration"
	TTL metav1.Duration `json:"ttl"`
	// RenewBefore rotates the kubeconfig this long before it expires. It must be less than ttl.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must not be negative"
	RenewBefore metav1.Duration `json:"renewBefore,omitempty"`
	// +kubebuilder:validation:Enum=Delete;Orphan
	DeletionPolicy string `json:"deletionPolicy"`
}

// ServiceAccount is who a kubeconfig acts as.
type ServiceAccount struct {
	// +kubebuilder:validation:MinLength=1
	User string `json:"user"`
	// +kubebuilder:validation:MinItems=1
	Groups []string `json:"groups"`
	// AllowClusterAdmin permits the group system:masters.
	AllowClusterAdmin bool `json:"allowClusterAdmin,omitempty"`
}

// OmniKubeconfigExportStatus has the conditions Ready, Accepted and Exported.
type OmniKubeconfigExportStatus struct {
	Status           `json:",inline"`
	TargetSecretName string       `json:"targetSecretName,omitempty"`
	TargetSecretKey  string       `json:"targetSecretKey,omitempty"`
	KubeconfigHash   string       `json:"kubeconfigHash,omitempty"`
	ExpirationTime   *metav1.Time `json:"expirationTime,omitempty"`
	NextRotationTime *metav1.Time `json:"nextRotationTime,omitempty"`
	LastRotationTime *metav1.Time `json:"lastRotationTime,omitempty"`
}

// OmniKubeconfigExport keeps a scoped kubeconfig in a Secret.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=omnikubeconfigexports,categories=omni
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OmniKubeconfigExport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OmniKubeconfigExportSpec   `json:"spec"`
	Status            OmniKubeconfigExportStatus `json:"status,omitempty"`
}

// Common returns the part of the status that all kinds share.
func (o *OmniKubeconfigExport) Common() *Status { return &o.Status.Status }

// OmniKubeconfigExportList is a list of OmniKubeconfigExport objects.
//
// +kubebuilder:object:root=true
type OmniKubeconfigExportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniKubeconfigExport `json:"items"`
}
