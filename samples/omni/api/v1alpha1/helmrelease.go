package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// OmniHelmReleaseSpec is a release. Its switches are those of the helm program.
type OmniHelmReleaseSpec struct {
	ClusterRef          Ref           `json:"clusterRef"`
	KubeconfigSecretRef KubeconfigRef `json:"kubeconfigSecretRef"`
	// ReleaseName defaults to metadata.name.
	ReleaseName string `json:"releaseName,omitempty"`
	// +kubebuilder:default=default
	Namespace       string `json:"namespace,omitempty"`
	Chart           Chart  `json:"chart"`
	CreateNamespace bool   `json:"createNamespace,omitempty"`
	Wait            bool   `json:"wait,omitempty"`
	WaitForJobs     bool   `json:"waitForJobs,omitempty"`
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be a positive duration"
	Timeout      *metav1.Duration `json:"timeout,omitempty"`
	Atomic       bool             `json:"atomic,omitempty"`
	DisableHooks bool             `json:"disableHooks,omitempty"`
	SkipCRDs     bool             `json:"skipCRDs,omitempty"`
	// MaxHistory is how many revisions are kept. Zero means Helm's default, 10.
	// +kubebuilder:validation:Minimum=0
	MaxHistory int `json:"maxHistory,omitempty"`
	// +kubebuilder:validation:Enum=Uninstall;Orphan
	// +kubebuilder:default=Uninstall
	DeletionPolicy string `json:"deletionPolicy,omitempty"`
}

// Chart is a chart in a repository, with its values.
type Chart struct {
	// +kubebuilder:validation:Pattern=`^https?://.+`
	Repository string `json:"repository"`
	// +kubebuilder:validation:MinLength=1
	Chart string `json:"chart"`
	// +kubebuilder:validation:MinLength=1
	Version string                `json:"version"`
	Values  *runtime.RawExtension `json:"values,omitempty"`
}

// OmniHelmReleaseStatus has the conditions Ready and Released.
type OmniHelmReleaseStatus struct {
	Status          `json:",inline"`
	ReleaseName     string       `json:"releaseName,omitempty"`
	Namespace       string       `json:"namespace,omitempty"`
	Chart           string       `json:"chart,omitempty"`
	ChartVersion    string       `json:"chartVersion,omitempty"`
	ReleaseRevision int          `json:"releaseRevision,omitempty"`
	ReleaseStatus   string       `json:"releaseStatus,omitempty"`
	LastAction      string       `json:"lastAction,omitempty"`
	LastAttemptTime *metav1.Time `json:"lastAttemptTime,omitempty"`
	LastSuccessTime *metav1.Time `json:"lastSuccessTime,omitempty"`
	LastError       string       `json:"lastError,omitempty"`
}

// OmniHelmRelease is a Helm release in a workload cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=omnihelmreleases,categories=omni
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OmniHelmRelease struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OmniHelmReleaseSpec   `json:"spec"`
	Status            OmniHelmReleaseStatus `json:"status,omitempty"`
}

// Common returns the part of the status that all kinds share.
func (o *OmniHelmRelease) Common() *Status { return &o.Status.Status }

// OmniHelmReleaseList is a list of OmniHelmRelease objects.
//
// +kubebuilder:object:root=true
type OmniHelmReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniHelmRelease `json:"items"`
}

// RemoteName is the release's name in the workload cluster.
func (o *OmniHelmRelease) RemoteName() string { return cmp.Or(o.Spec.ReleaseName, o.Name) }
