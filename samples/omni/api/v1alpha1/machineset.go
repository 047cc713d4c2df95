package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// MachineSet has either machines or a machine class.
type MachineSet struct {
	MachineConfig `json:",inline"`
	// Machines are the IDs of static machines.
	Machines     []string      `json:"machines,omitempty"`
	MachineClass *MachineClass `json:"machineClass,omitempty"`
}

// MachineClass draws machines from a pool.
type MachineClass struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Size is a number, or "unlimited".
	Size intstr.IntOrString `json:"size"`
}

// OmniControlPlaneSpec is the template's ControlPlane document.
type OmniControlPlaneSpec struct {
	MachineSet    `json:",inline"`
	ClusterRef    Ref        `json:"clusterRef"`
	BootstrapSpec *Bootstrap `json:"bootstrapSpec,omitempty"`
}

// Bootstrap restores a cluster from a backup.
type Bootstrap struct {
	ClusterUUID string `json:"clusterUUID"`
	Snapshot    string `json:"snapshot"`
}

// OmniWorkersSpec is one of the template's Workers documents.
type OmniWorkersSpec struct {
	MachineSet `json:",inline"`
	Strategies `json:",inline"`
	ClusterRef Ref `json:"clusterRef"`
	// WorkerSetName defaults to metadata.name, and cannot be control-planes.
	WorkerSetName string `json:"workerSetName,omitempty"`
}

// Strategies say how workers are reconfigured, upgraded and removed.
type Strategies struct {
	UpdateStrategy  *Strategy `json:"updateStrategy,omitempty"`
	UpgradeStrategy *Strategy `json:"upgradeStrategy,omitempty"`
	DeleteStrategy  *Strategy `json:"deleteStrategy,omitempty"`
}

// Strategy changes all machines at once, unless it is Rolling.
type Strategy struct {
	// +kubebuilder:validation:Enum=Rolling;Unset
	Type    string   `json:"type,omitempty"`
	Rolling *Rolling `json:"rolling,omitempty"`
}

// Rolling limits how many machines change together.
type Rolling struct {
	// +kubebuilder:validation:Minimum=1
	MaxParallelism int32 `json:"maxParallelism"`
}

// OmniControlPlane is a cluster's control plane. Each cluster needs exactly one.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=omnicontrolplanes,categories=omni
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OmniControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OmniControlPlaneSpec `json:"spec"`
	Status            Status               `json:"status,omitempty"`
}

// Common returns the part of the status that all kinds share.
func (o *OmniControlPlane) Common() *Status { return &o.Status }

// OmniControlPlaneList is a list of OmniControlPlane objects.
//
// +kubebuilder:object:root=true
type OmniControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniControlPlane `json:"items"`
}

// OmniWorkers is a set of worker machines.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=omniworkers,categories=omni
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OmniWorkers struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OmniWorkersSpec `json:"spec"`
	Status            Status          `json:"status,omitempty"`
}

// Common returns the part of the status that all kinds share.
func (o *OmniWorkers) Common() *Status { return &o.Status }

// OmniWorkersList is a list of OmniWorkers objects.
//
// +kubebuilder:object:root=true
type OmniWorkersList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniWorkers `json:"items"`
}

// RemoteName is the set's name in the back end.
func (o *OmniWorkers) RemoteName() string { return cmp.Or(o.Spec.WorkerSetName, o.Name) }

// Cluster names the OmniCluster that this is part of.
func (o *OmniWorkers) Cluster() string { return o.Spec.ClusterRef.Name }

// Cluster names the OmniCluster that this is part of.
func (o *OmniControlPlane) Cluster() string { return o.Spec.ClusterRef.Name }
