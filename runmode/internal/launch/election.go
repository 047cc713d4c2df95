package launch

import "regexp"

var (
	electionOn        = regexp.MustCompile(`(^|-)(enable-)?leader-?elect(ion)?(-enabled?)?$`)
	electionOff       = regexp.MustCompile(`(^|-)(disable|no|skip)-leader-?elect(ion)?$|leader-?elect(ion)?-disabled?$`)
	electionNamespace = regexp.MustCompile(`^leader-elect(ion)?(-resource)?-namespace$`)
)

// stopLeaderElection lets the process start at once, and outside a pod at all.
func stopLeaderElection(ss *settings, namespace string) {
	reason := Reason{Election, "its name says that it switches leader election, which would delay every restart"}
	for _, s := range ss.all {
		switch key := s.key(); {
		case foreignWord.MatchString(key):
		case electionOff.MatchString(key) && s.isSwitch():
			s.set("true", reason)
		case electionOn.MatchString(key) && s.isSwitch():
			s.set("false", reason)
		case electionNamespace.MatchString(key) && s.offered && s.place == Argument:
			s.set(namespace, Reason{Election, "only a pod can find that namespace by itself"})
		}
	}
}
