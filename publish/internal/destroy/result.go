package destroy

import (
	"fmt"
	"strings"

	"github.com/operatorhost/operatorhost/publish/internal/helmrelease"
)

// Result is what a destroy did. Its Release is empty if the environment has no publish target.
type Result struct {
	helmrelease.Location
	Removed []string `json:"removed"`
	Kept    []string `json:"kept"`
	// Instances counts those that were deleted with their CRDs.
	Instances int `json:"instances"`
	// Saved is the file that "apphost restore" puts them back from.
	Saved string `json:"saved,omitempty"`
	// Stranded describes the finalizers and conversion webhooks that nothing serves afterwards.
	Stranded []string `json:"stranded"`
	// Deprovisioned describes the cloud resources that were removed. It is nil unless that was asked for.
	Deprovisioned []string `json:"deprovisioned,omitzero"`

	Uninstalled bool `json:"-"`
	// DeletedCRDs are also in Removed.
	DeletedCRDs []string `json:"-"`
}

// newResult has lists that are empty, and not null, in JSON.
func newResult(location helmrelease.Location) *Result {
	return &Result{Location: location, Removed: []string{}, Kept: []string{}, Stranded: []string{}}
}

// Summary says what became of the release and its CRDs.
func (r *Result) Summary() string {
	var done []string
	if r.Uninstalled {
		done = append(done, "Uninstalled "+r.Describe())
	}
	for _, crd := range r.DeletedCRDs {
		done = append(done, "Deleted "+crd)
	}
	switch {
	case len(done) > 0:
		return strings.Join(done, "\n")
	case r.Release == "":
		return "There is no release to destroy"
	case r.NoCluster:
		return fmt.Sprintf("Nothing to destroy: environment %q has no cluster", r.Environment)
	}
	return "Nothing to destroy: there is no " + r.Describe()
}
