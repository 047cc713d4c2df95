package helm

import (
	"crypto/sha256"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/release"
)

// Status is the state of a revision. It prints as Helm's word for it, such as "pending-upgrade".
type Status string

// Revision is one state of a release.
type Revision struct {
	Number int
	Status Status
	// Started is when the operation that made the revision began.
	Started          time.Time
	Chart            string
	ChartAnnotations map[string]string
	// Manifest is the YAML of the objects, without hooks.
	Manifest string
	// Hooks is the YAML of the hooks.
	Hooks string
	Notes string
}

// Installed is false for nil, and for a release of which only the history is left.
func (r *Revision) Installed() bool {
	return r != nil && release.Status(r.Status) != release.StatusUninstalled
}

// Deployed reports whether the revision, which may be nil, succeeded and still stands.
func (r *Revision) Deployed() bool {
	return r != nil && release.Status(r.Status) == release.StatusDeployed
}

// Busy reports whether an operation on the revision, which may be nil, is under way or was killed.
func (r *Revision) Busy() bool {
	return r != nil && (release.Status(r.Status).IsPending() || release.Status(r.Status) == release.StatusUninstalling)
}

// ReleaseName cuts a name that is past Helm's limit, and ends it in a hash.
func ReleaseName(name string) string {
	const limit = 53
	if len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:limit-9], sum[:4])
}

func describe(r *release.Release) *Revision {
	described := &Revision{
		Number: r.Version, Status: Status(r.Info.Status), Started: r.Info.LastDeployed.Time, Manifest: r.Manifest, Notes: r.Info.Notes,
	}
	for _, hook := range r.Hooks {
		described.Hooks += "---\n" + hook.Manifest + "\n"
	}
	if r.Chart != nil && r.Chart.Metadata != nil {
		described.Chart, described.ChartAnnotations = r.Chart.Name(), r.Chart.Metadata.Annotations
	}
	return described
}
