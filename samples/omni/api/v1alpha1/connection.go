package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OmniConnectionSpec says where the back end is, and how to log in.
type OmniConnectionSpec struct {
	// +kubebuilder:validation:Pattern=`^(https?|grpc)://.+`
	Endpoint string `json:"endpoint"`
	Auth     Auth   `json:"auth"`
	// InsecureSkipTLSVerify is for local development only.
	InsecureSkipTLSVerify bool `json:"insecureSkipTLSVerify,omitempty"`
}

// Auth holds a connection's credentials.
type Auth struct {
	ServiceAccountSecretRef ServiceAccountKeyRef `json:"serviceAccountSecretRef"`
}

// ServiceAccountKeyRef names a key in a Secret of the same namespace.
type ServiceAccountKeyRef struct {
	Ref `json:",inline"`
	// +kubebuilder:default=serviceAccountKey
	Key string `json:"key,omitempty"`
}

// OmniConnectionStatus has the conditions Ready, Reachable and Stalled.
type OmniConnectionStatus struct {
	Status        `json:",inline"`
	Endpoint      string       `json:"endpoint,omitempty"`
	ConnectionRef string       `json:"connectionRef,omitempty"`
	LastCheckTime *metav1.Time `json:"lastCheckTime,omitempty"`
}

// OmniConnection is one endpoint and its service account key.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=omniconnections,categories=omni
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OmniConnection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OmniConnectionSpec   `json:"spec"`
	Status            OmniConnectionStatus `json:"status,omitempty"`
}

// Common returns the part of the status that all kinds share.
func (o *OmniConnection) Common() *Status { return &o.Status.Status }

// OmniConnectionList is a list of OmniConnection objects.
//
// +kubebuilder:object:root=true
type OmniConnectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniConnection `json:"items"`
}
