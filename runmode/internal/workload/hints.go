package workload

import (
	"regexp"
	"strings"
)

// podAddress is the private ranges that clusters give their pods and Services.
var podAddress = regexp.MustCompile(`dial tcp 10\.\d+\.\d+\.\d+:\d+: `)

// hint recognises, in a line of an operator's output, something that only works inside a pod.
func hint(line string) string {
	switch {
	case strings.Contains(line, "serviceaccount/namespace"), strings.Contains(line, "not running in-cluster"):
		return "it looks for its namespace in the file that only a pod has, which cannot work locally: " +
			"it needs a flag or a variable for that (POD_NAMESPACE is set), or leader election off"
	case strings.Contains(line, "unable to load in-cluster configuration") && !strings.Contains(line, "falling back"):
		return "it asks for the in-cluster configuration, which only a pod has: to run locally it must read KUBECONFIG or take --kubeconfig"
	}
	return ""
}

func dialsCluster(line string) bool {
	return strings.Contains(line, "dial tcp") && (strings.Contains(line, ".svc") || podAddress.MatchString(line))
}
