package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OmniMachineSpec is one of the template's Machine documents.
type OmniMachineSpec struct {
	MachineSettings `json:",inline"`
	ClusterRef      Ref `json:"clusterRef"`
	// MachineID defaults to metadata.name.
	MachineID string `json:"machineID,omitempty"`
}

// MachineSettings are those of one static machine.
type MachineSettings struct {
	MachineConfig `json:",inline"`
	// Locked prevents updates, upgrades and downgrades. Only a worker can be locked.
	Locked  bool     `json:"locked,omitempty"`
	Install *Install `json:"install,omitempty"`
}

// Install says where Talos is installed.
type Install struct {
	Disk string `json:"disk,omitempty"`
}

// OmniMachine has the settings of a static machine.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=omnimachines,categories=omni
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OmniMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OmniMachineSpec `json:"spec"`
	Status            Status          `json:"status,omitempty"`
}

// Common returns the part of the status that all kinds share.
func (o *OmniMachine) Common() *Status { return &o.Status }

// OmniMachineList is a list of OmniMachine objects.
//
// +kubebuilder:object:root=true
type OmniMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniMachine `json:"items"`
}

// RemoteName is the machine's ID in the back end.
func (o *OmniMachine) RemoteName() string { return cmp.Or(o.Spec.MachineID, o.Name) }

// Cluster names the OmniCluster that this is part of.
func (o *OmniMachine) Cluster() string { return o.Spec.ClusterRef.Name }
