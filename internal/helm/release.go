package helm

import (
	"time"

	"helm.sh/helm/v3/pkg/release"
)

// Status is the state of a revision. It prints as Helm's word for it, such as "pending-upgrade".
type Status string

// Deployed reports whether the revision succeeded and still stands.
func (s Status) Deployed() bool { return release.Status(s) == release.StatusDeployed }

// Busy reports whether an operation is under way, or was killed.
func (s Status) Busy() bool {
	return release.Status(s).IsPending() || release.Status(s) == release.StatusUninstalling
}

// Release is one revision of a release.
type Release struct {
	Revision int
	Status   Status
	// Started is when the operation that made the revision began.
	Started          time.Time
	Chart            string
	ChartAnnotations map[string]string
	// Manifest is the YAML of the objects, without hooks.
	Manifest string
	Notes    string
}

// Installed is false for nil, and for a release of which only the history is left.
func (r *Release) Installed() bool {
	return r != nil && release.Status(r.Status) != release.StatusUninstalled
}

func describe(r *release.Release) *Release {
	described := &Release{
		Revision: r.Version, Status: Status(r.Info.Status), Started: r.Info.LastDeployed.Time, Manifest: r.Manifest, Notes: r.Info.Notes,
	}
	if r.Chart != nil && r.Chart.Metadata != nil {
		described.Chart, described.ChartAnnotations = r.Chart.Name(), r.Chart.Metadata.Annotations
	}
	return described
}
