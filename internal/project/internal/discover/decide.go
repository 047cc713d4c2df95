package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operatorhost/operatorhost/internal/project/internal/brief"
)

// isOwn reports whether anything shows that the candidate is this project's, and not something that it uses.
func (c *candidate) isOwn() bool { return c.isExpected() || c.content.has(runsProject) }

// decide returns the candidate with the most evidence, or nil if the project has none.
func decide(all []*candidate, l layout) (chosen *candidate, warnings []string, err error) {
	top := heaviest(all, func(c *candidate) bool { return c.hasWorkload() && c.isOwn() })
	if len(top) > 0 {
		chosen = top[0]
	}
	broken := heaviest(all, func(c *candidate) bool {
		return c.err != nil && !c.place.has(inSidePlace) && (chosen == nil || c.place.weight() >= chosen.place.weight())
	})
	if len(broken) > 0 {
		if stops(broken[0], chosen, l) {
			return nil, nil, fmt.Errorf("%w; mend that, or %s", broken[0].err, NameThem)
		}
		warnings = append(warnings, fmt.Sprintf("%s was passed over, as it cannot be read: %v; to choose, %s", broken[0].name, broken[0].err, NameThem))
	}
	if chosen == nil {
		var more []string
		if top, more, err = withoutWorkload(all); err != nil || len(top) == 0 {
			return nil, append(warnings, more...), err
		}
		chosen, warnings = top[0], append(warnings, more...)
	}
	if slices.ContainsFunc(top, func(c *candidate) bool { return !sameObjects(c.set.Objects, chosen.set.Objects) }) {
		return nil, nil, fmt.Errorf("the project has several installs, and nothing shows which is meant (%s): %s", names(top), NameThem)
	}
	if chosen.place.has(inSidePlace) {
		warnings = append(warnings, fmt.Sprintf("the manifests are taken from %s, which may be only an example: to choose, %s", chosen.name, NameThem))
	}
	outweighed := heaviest(all, func(c *candidate) bool {
		return c.hasWorkload() && !c.isWhole() && c.place.has(deployedByMake, scaffoldDefault)
	})
	if len(outweighed) > 0 && !chosen.place.has(deployedByMake, scaffoldDefault, takesValues) {
		warnings = append(warnings, fmt.Sprintf("%s gives its workload no role, so %s is used: to choose, %s", outweighed[0].name, chosen.name, NameThem))
	}
	return chosen, warnings, nil
}

// stops reports whether a candidate that cannot be read is an error. A typing mistake must not switch to another install.
func stops(broken, chosen *candidate, l layout) bool {
	switch {
	case chosen == nil:
		return broken.isExpected() || broken.place.has(isChart) || l.mentions(broken.name) || len(broken.set.Objects) > 0
	case broken.place.has(takesValues, scaffoldDefault):
		return true
	case broken.place.has(deployedByMake):
		return !chosen.place.has(scaffoldDefault, isChart)
	}
	return !chosen.isWhole()
}

// withoutWorkload decides for a project in which no workload is known to be its own. One will be generated, unless that is in doubt.
func withoutWorkload(all []*candidate) (top []*candidate, warnings []string, err error) {
	others := filter(all, func(c *candidate) bool { return c.hasWorkload() && !c.place.has(inSidePlace) })
	if controllers := filter(others, (*candidate).isWhole); len(controllers) > 0 {
		return nil, nil, fmt.Errorf("nothing shows whether the workload in %s is this operator: %s", names(controllers), NameThem)
	}
	if len(others) > 0 {
		warnings = []string{fmt.Sprintf("the workload in %s does not look like this operator, so a Deployment is generated: to use it, %s", names(others), NameThem)}
	}
	top = heaviest(all, func(c *candidate) bool {
		isPart := c.place.has(isKustomization) && !c.place.has(scaffoldDefault)
		return c.err == nil && c.isExpected() && !isPart
	})
	if len(top) > 0 && top[0].place.has(isChart) && chartMentions(top[0].paths[0], workloadKinds...) {
		return nil, nil, fmt.Errorf("the chart in %s has a workload that its values switch off: set them with --chart-set or WithChartSet", top[0].name)
	}
	return top, warnings, nil
}

func filter(all []*candidate, test func(*candidate) bool) []*candidate {
	return slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return !test(c) })
}

// heaviest returns those that pass the test and share the most weight.
func heaviest(all []*candidate, test func(*candidate) bool) []*candidate {
	passed := filter(all, test)
	if len(passed) == 0 {
		return nil
	}
	most := slices.MaxFunc(passed, func(a, b *candidate) int { return cmp.Compare(a.evidence().weight(), b.evidence().weight()) })
	return filter(passed, func(c *candidate) bool { return c.evidence().weight() == most.evidence().weight() })
}

func names(all []*candidate) string {
	var list []string
	for _, c := range all {
		list = append(list, c.name)
	}
	return brief.List(list)
}
