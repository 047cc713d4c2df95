package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionReady is true while a Quote's ConfigMap holds what the API answered.
const ConditionReady = "Ready"

// Quote fetches a saying from the API, and keeps it in a ConfigMap of the same name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Topic",type=string,JSONPath=`.spec.topic`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Text",type=string,JSONPath=`.status.text`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Quote struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec QuoteSpec `json:"spec"`
	// +optional
	Status QuoteStatus `json:"status,omitzero"`
}

// QuoteSpec is what the user asks for.
type QuoteSpec struct {
	// Topic is what the saying is about. The API knows patience, retries and state.
	// +kubebuilder:validation:Pattern=`^[a-z]{1,32}$`
	Topic string `json:"topic"`
}

// QuoteStatus is what the operator has seen.
type QuoteStatus struct {
	// Text is the API's last answer.
	// +optional
	Text string `json:"text,omitempty"`
	// Conditions holds Ready, which is true while the ConfigMap has the text.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// QuoteList is a list of Quotes.
//
// +kubebuilder:object:root=true
type QuoteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Quote `json:"items"`
}
