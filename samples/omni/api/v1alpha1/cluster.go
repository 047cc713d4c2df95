package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// OmniClusterSpec is a remote cluster's settings and how they are synced.
type OmniClusterSpec struct {
	ClusterSettings `json:",inline"`
	ConnectionRef   Ref `json:"connectionRef"`
	// ClusterName is the remote name. It defaults to metadata.name, and cannot change.
	ClusterName string `json:"clusterName,omitempty"`
	// TemplateRoot is the folder, in the operator's container, of patches and manifests in files.
	TemplateRoot string       `json:"templateRoot,omitempty"`
	DeletePolicy DeletePolicy `json:"deletePolicy,omitempty"`
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration"
	SyncInterval *metav1.Duration `json:"syncInterval,omitempty"`
	// Suspend stops every remote change, deletion included.
	Suspend bool `json:"suspend,omitempty"`
}

// ClusterSettings go into the template's Cluster document.
type ClusterSettings struct {
	MachineConfig `json:",inline"`
	Kubernetes    Kubernetes `json:"kubernetes"`
	Talos         Talos      `json:"talos"`
	Features      *Features  `json:"features,omitempty"`
}

// Version is a release, such as v1.35.0.
//
// +kubebuilder:validation:Pattern=`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`
type Version string

// Kubernetes is what the cluster runs.
type Kubernetes struct {
	Version   Version    `json:"version"`
	Manifests []Manifest `json:"manifests,omitempty"`
}

// Manifest is a set of Kubernetes objects, either inline or in a file.
type Manifest struct {
	Name string `json:"name"`
	// File is relative to templateRoot.
	File   string                 `json:"file,omitempty"`
	Inline []runtime.RawExtension `json:"inline,omitempty"`
}

// Talos is what the machines run.
type Talos struct {
	Version Version `json:"version"`
}

// Features are a cluster's optional parts.
type Features struct {
	EnableWorkloadProxy         bool    `json:"enableWorkloadProxy,omitempty"`
	UseEmbeddedDiscoveryService bool    `json:"useEmbeddedDiscoveryService,omitempty"`
	DiskEncryption              bool    `json:"diskEncryption,omitempty"`
	BackupConfiguration         *Backup `json:"backupConfiguration,omitempty"`
}

// Backup says how often etcd is backed up.
type Backup struct {
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration"
	Interval metav1.Duration `json:"interval"`
}

// DeletePolicy says what deleting an OmniCluster does remotely.
type DeletePolicy struct {
	// Orphan leaves the remote cluster intact.
	Orphan bool `json:"orphan,omitempty"`
	// DestroyMachines removes disconnected nodes by force.
	DestroyMachines bool `json:"destroyMachines,omitempty"`
}

// OmniClusterStatus has the conditions Ready, Validated and Synced.
type OmniClusterStatus struct {
	Status               `json:",inline"`
	ControlPlaneRef      string   `json:"controlPlaneRef,omitempty"`
	WorkersRefs          []string `json:"workersRefs,omitempty"`
	MachineRefs          []string `json:"machineRefs,omitempty"`
	RenderedTemplateHash string   `json:"renderedTemplateHash,omitempty"`
	// Phase is the remote cluster's.
	Phase string `json:"phase,omitempty"`
}

// OmniCluster owns a remote cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=omniclusters,categories=omni
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OmniCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OmniClusterSpec   `json:"spec"`
	Status            OmniClusterStatus `json:"status,omitempty"`
}

// Common returns the part of the status that all kinds share.
func (o *OmniCluster) Common() *Status { return &o.Status.Status }

// OmniClusterList is a list of OmniCluster objects.
//
// +kubebuilder:object:root=true
type OmniClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniCluster `json:"items"`
}

// RemoteName is the cluster's name in the back end.
func (o *OmniCluster) RemoteName() string { return cmp.Or(o.Spec.ClusterName, o.Name) }
