package chart

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/imagename"
)

// ImageValues returns the values that make an operator or a Go app run an image.
func ImageValues(workload string, name imagename.Image) Values {
	values := Values{}
	values.set(path{Key(workload), "image"}, object{"repository": name.Repository, "tag": name.Tag, "digest": name.Digest})
	return values
}

// PullPolicyValues returns the values that set the pull policy of an operator's or a Go app's image.
func PullPolicyValues(workload string, policy corev1.PullPolicy) Values {
	values := Values{}
	values.set(path{Key(workload), "image", "pullPolicy"}, string(policy))
	return values
}

// IdentityValues returns the values that tie an operator's pod to a cloud identity.
func IdentityValues(operator string, podLabels, accountAnnotations map[string]string) Values {
	values := Values{}
	for key, value := range podLabels {
		values.set(path{Key(operator), "podLabels", key}, value)
	}
	for key, value := range accountAnnotations {
		values.set(path{Key(operator), "serviceAccount", "annotations", key}, value)
	}
	return values
}

// KeepFromMirror adds a repository to those that the values' mirror does not move, if they name a mirror.
func (v Values) KeepFromMirror(repository string) {
	if mirror := v.get(mirrorValue); mirror != nil && mirror != "" {
		kept, _ := v.get(unmirroredValue).(list)
		v.set(unmirroredValue, append(slices.Clone(kept), repository+":", repository+"@"))
	}
}
