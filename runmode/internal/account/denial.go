package account

import (
	"fmt"
	"regexp"
	"strconv"
)

// Denial is something that the account tried and its roles do not allow.
type Denial struct {
	Verb, Group string
	// Resource includes any subresource, as in widgets/status.
	Resource string
	// Namespace is empty for a request across the cluster.
	Namespace string
	// URL is set, in place of Resource, for a path such as /metrics.
	URL string
	// Purpose says what the right is needed for, where the operator did not ask for it directly.
	Purpose string
}

// Marker returns the comment that makes controller-gen grant the right.
func (d Denial) Marker() string {
	if d.URL != "" {
		return fmt.Sprintf("// +kubebuilder:rbac:urls=%s,verbs=%s", markerValue(d.URL), markerValue(d.Verb))
	}
	return fmt.Sprintf("// +kubebuilder:rbac:groups=%s,resources=%s,verbs=%s", markerValue(d.Group), markerValue(d.Resource), markerValue(d.Verb))
}

var plainValue = regexp.MustCompile(`^[a-zA-Z/][a-zA-Z0-9./-]*$`)

func markerValue(value string) string {
	if plainValue.MatchString(value) {
		return value
	}
	return strconv.Quote(value)
}

func (d Denial) String() string {
	what := d.URL + d.Resource
	if d.Group != "" {
		what += " (" + d.Group + ")"
	}
	if d.Namespace != "" {
		what += " in namespace " + d.Namespace
	}
	if d.Purpose != "" {
		what += ", which it needs to " + d.Purpose
	}
	return fmt.Sprintf("the service account may not %s %s. Add that to its role, or add the marker:\n  %s", d.Verb, what, d.Marker())
}
