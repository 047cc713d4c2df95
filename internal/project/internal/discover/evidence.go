package discover

import (
	"slices"
	"strings"
)

// clue is one reason for or against taking a candidate as the project's install.
type clue struct {
	weight int
	text   string
}

// Clues from where a candidate lies, which are known even if it cannot be read.
var (
	takesValues     = clue{30, "chart values were given"}
	deployedByMake  = clue{8, "the Makefile deploys it"}
	scaffoldDefault = clue{6, "it is the scaffold's install"}
	isChart         = clue{4, "it is a chart"}
	inUsualPlace    = clue{2, "it is in a usual place"}
	isKustomization = clue{1, "it is a kustomization"}
	namedAsDefault  = clue{1, "its folder is named after the project or as the default"}
	inSidePlace     = clue{-6, "it is among examples, tests, tools or code"}
)

// Clues from what a candidate holds.
var (
	hasBoundRole = clue{8, "it has a workload with a role"}
	runsProject  = clue{3, "its workload is named after the project or uses its API"}
	hasCRDs      = clue{2, "it has CRDs"}
)

type evidence []clue

func (e evidence) has(clues ...clue) bool {
	return slices.ContainsFunc(clues, func(c clue) bool { return slices.Contains(e, c) })
}

func (e evidence) weight() (sum int) {
	for _, c := range e {
		sum += c.weight
	}
	return sum
}

// String lists what speaks for the candidate.
func (e evidence) String() string {
	var texts []string
	for _, c := range e {
		if c.weight > 0 {
			texts = append(texts, c.text)
		}
	}
	if len(texts) < 2 {
		return strings.Join(texts, "")
	}
	return strings.Join(texts[:len(texts)-1], ", ") + " and " + texts[len(texts)-1]
}
