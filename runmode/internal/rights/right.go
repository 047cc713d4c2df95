package rights

import (
	"fmt"
	"regexp"
	"strconv"
)

// Right is what one request needs.
type Right struct {
	Verb, Group string
	// Resource includes any subresource, as in widgets/status.
	Resource string
	// Namespace is empty for a request across the cluster.
	Namespace string
	// Name is the object's, if the request names one.
	Name string
	// URL is set, in place of Resource, for a path such as /metrics.
	URL string
	// Purpose says what the right is needed for, where the operator did not ask for it directly.
	Purpose string
}

// Marker returns the comment that makes controller-gen grant the right.
func (r Right) Marker() string {
	if r.URL != "" {
		return fmt.Sprintf("// +kubebuilder:rbac:urls=%s,verbs=%s", markerValue(r.URL), markerValue(r.Verb))
	}
	return fmt.Sprintf("// +kubebuilder:rbac:groups=%s,resources=%s,verbs=%s", markerValue(r.Group), markerValue(r.Resource), markerValue(r.Verb))
}

var plainValue = regexp.MustCompile(`^[a-zA-Z/][a-zA-Z0-9./-]*$`)

func markerValue(value string) string {
	if plainValue.MatchString(value) {
		return value
	}
	return strconv.Quote(value)
}

// String completes the sentence "It may not".
func (r Right) String() string {
	what := r.URL + r.Resource
	if r.Group != "" {
		what += " (" + r.Group + ")"
	}
	if r.Namespace != "" {
		what += " in namespace " + r.Namespace
	}
	if r.Purpose != "" {
		what += ", which it needs to " + r.Purpose
	}
	return r.Verb + " " + what
}
