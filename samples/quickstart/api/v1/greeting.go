package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionReady is true while a Greeting's ConfigMap holds its message.
const ConditionReady = "Ready"

// Greeting publishes a message in a ConfigMap of the same name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.spec.message`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Greeting struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec GreetingSpec `json:"spec"`
	// +optional
	Status GreetingStatus `json:"status,omitzero"`
}

// GreetingSpec is what the user asks for.
type GreetingSpec struct {
	// Message is the text to publish.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`
}

// GreetingStatus is what the operator has seen.
type GreetingStatus struct {
	// Conditions holds Ready, which is true while the ConfigMap has the message.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// GreetingList is a list of Greetings.
//
// +kubebuilder:object:root=true
type GreetingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Greeting `json:"items"`
}
