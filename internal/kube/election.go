package kube

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// electionLine matches what client-go logs of an election, in its old and its structured wording.
var electionLine = regexp.MustCompile(
	`(?i)(attempting to acquire leader|successfully acquired) lease\b.*?([a-z0-9-]+)/([a-z0-9][a-z0-9.-]*[a-z0-9])(?:\.\.\.|[\\"\s]|$)`)

// ParseElection reads a line of an operator's output. It reports false for one that says nothing of a leader election.
func ParseElection(line string) (lease types.NamespacedName, won, ok bool) {
	// Nearly every line ends here, which a flood of output needs.
	if !strings.Contains(line, " lease") {
		return lease, false, false
	}
	match := electionLine.FindStringSubmatch(line)
	if match == nil {
		return lease, false, false
	}
	return types.NamespacedName{Namespace: match[2], Name: match[3]}, strings.EqualFold(match[1], "successfully acquired"), true
}
