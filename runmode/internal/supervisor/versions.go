package supervisor

import (
	"cmp"
	"slices"
)

// versions is the versions of a workload that are in use. Any of them may be nil, or the same as another.
type versions struct {
	// loaded is the newest. installing is that of the last install, and installed that of the last one that succeeded.
	loaded, installing, installed Version
	// started is that of the last instance.
	started Version
	kept    []Version
}

func (v *versions) add(loaded Version) {
	v.loaded = loaded
	v.kept = append(v.kept, loaded)
}

// changed reports whether the version that is being installed needs a new instance.
func (v *versions) changed() bool {
	return v.started == nil || v.started.Fingerprint() != v.installing.Fingerprint()
}

// shown is the version that the status describes.
func (v *versions) shown() Version { return cmp.Or(v.installed, v.loaded) }

// prune discards the versions that are no longer in use.
func (v *versions) prune() {
	v.kept = slices.DeleteFunc(v.kept, func(old Version) bool {
		if slices.Contains([]Version{v.loaded, v.installing, v.installed, v.started}, old) {
			return false
		}
		old.Discard()
		return true
	})
}
