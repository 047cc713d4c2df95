package ownership

import "github.com/operatorhost/operatorhost/internal/kube"

// Report says what letting go of objects did.
type Report struct {
	Removed []Ref
	Kept    []Kept
	// Skipped are the objects whose finalizers did not run.
	Skipped []kube.Instance
}

// Kept is a marked object that was not removed.
type Kept struct {
	Ref    Ref
	Reason string
}

func (r *Report) add(more Report) {
	r.Removed = append(r.Removed, more.Removed...)
	r.Kept = append(r.Kept, more.Kept...)
	r.Skipped = append(r.Skipped, more.Skipped...)
}

// skip notes those of the objects that have an operator's finalizer.
func (r *Report) skip(instances ...kube.Instance) {
	for _, instance := range instances {
		if len(instance.Finalizers) > 0 {
			r.Skipped = append(r.Skipped, instance)
		}
	}
}
