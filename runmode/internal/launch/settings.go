package launch

import (
	"regexp"
	"slices"
	"strings"
)

// setting is a flag, a variable or a field of a settings file, which operators use alike.
type setting struct {
	place       Place
	name, value string
	// An offered setting is one that the program has and the pod does not give. Its value is the default, and it is not passed until it is set.
	offered bool
	// pinned settings are the AppHost's for local runs, and stay as they are.
	pinned bool
	// flag is what --help says of it.
	flag Flag

	// inPod is nil for a setting that the pod does not give, and reason is empty for one that is as the pod has it.
	inPod  *string
	reason Reason

	// An argument is printed in the shape that it came in. A word that is no flag has no name.
	dashes    string
	separator string // "=", " " or, for a bare flag, ""
}

var wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// key is the name in one spelling for all places: webhook-port.
func (s *setting) key() string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(wordBoundary.ReplaceAllString(s.name, "$1-$2")))
}

// set is the only way in which a rule changes a value.
func (s *setting) set(value string, reason Reason) {
	if s.pinned || (value == s.value && !s.offered) {
		return
	}
	s.value, s.reason, s.offered = value, reason, false
	if s.separator == "" {
		s.separator = "="
	}
}

// isSwitch reports whether a setting is known to be on or off.
func (s *setting) isSwitch() bool {
	if s.offered {
		return s.flag.Bool || s.place == Field
	}
	bare := s.place == Argument && s.separator == ""
	return bare || slices.Contains([]string{"true", "false", "1", "0"}, strings.ToLower(s.value))
}

// settings are in the order in which the process gets them.
type settings struct{ all []*setting }

func (ss *settings) add(s *setting) *setting {
	ss.all = append(ss.all, s)
	return s
}

// in returns what is passed in one place.
func (ss *settings) in(place Place) []*setting {
	return slices.DeleteFunc(slices.Clone(ss.all), func(s *setting) bool { return s.place != place || s.offered })
}

// find returns the last of a name, whether it is passed or offered.
func (ss *settings) find(place Place, name string) *setting {
	for _, s := range slices.Backward(ss.all) {
		if s.place == place && s.name == name {
			return s
		}
	}
	return nil
}

// variable offers the variable, if it is not there. Unlike an unknown flag, an unknown variable does no harm.
func (ss *settings) variable(name string) *setting {
	if s := ss.find(Variable, name); s != nil {
		return s
	}
	return ss.add(&setting{place: Variable, name: name, offered: true})
}

// passes reports whether a setting whose key matches is passed.
func (ss *settings) passes(key *regexp.Regexp) bool {
	return slices.ContainsFunc(ss.all, func(s *setting) bool { return !s.offered && key.MatchString(s.key()) })
}

func (ss *settings) differences() (all []Difference) {
	for _, s := range ss.all {
		if !s.offered && s.reason != (Reason{}) {
			all = append(all, Difference{Place: s.place, Name: s.dashes + s.name, InPod: s.inPod, Local: s.value, Reason: s.reason})
		}
	}
	return all
}
