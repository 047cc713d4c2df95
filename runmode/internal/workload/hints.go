package workload

import (
	"regexp"
	"strings"
)

// podAddress is the private ranges that clusters give their pods and Services.
var podAddress = regexp.MustCompile(`dial tcp 10\.\d+\.\d+\.\d+:\d+: `)

func dialsCluster(line string) bool {
	return strings.Contains(line, "dial tcp") && (strings.Contains(line, ".svc") || podAddress.MatchString(line))
}
