package launch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operatorhost/operatorhost/internal/mountns"
)

// Plan is a process to start.
type Plan struct {
	Program, Dir string
	Args         []string
	// Env is to be added to the environment.
	Env []string
	// Probe is nil for an operator that does not say when it is ready.
	Probe *Probe
	// Ports maps a container port to the local one, where that differs.
	Ports map[int32]int
	// MetricsURL is empty if it serves none that we know of.
	MetricsURL string
	// OwnCertificates maps the name of a Secret that the operator may fill in to the folder in which it expects that mounted.
	OwnCertificates map[string]string
	// View has files at the pod's own paths. If it is nil, NoPodFiles says why.
	View       *mountns.View
	NoPodFiles error

	Differences []Difference
	Gaps        []Gap
	Warnings    []string
}

// Place is where a process gets something from.
type Place string

// The places. A Field is one in a mounted settings file.
const (
	Argument Place = "argument"
	Variable Place = "variable"
	Field    Place = "field"
	File     Place = "file"
)

// Cause is a kind of difference. It is worded to follow a list of names.
type Cause string

// The causes. The last four go without saying, and are left out of a summary.
const (
	Election    Cause = "no leader election"
	Listener    Cause = "on loopback"
	LocalPath   Cause = "local paths"
	Certificate Cause = "the run's certificate"
	Metrics     Cause = "metrics for the dashboard"
	NoWebhooks  Cause = "webhooks off"
	Isolation   Cause = "isolation"
	NoPod       Cause = "no pod"
	Mounted     Cause = "mounted"
	Chosen      Cause = "chosen in the AppHost"
)

// Reason is why something differs from the pod.
type Reason struct {
	Cause    Cause  `json:"cause"`
	Evidence string `json:"reason"`
}

// Difference is one way in which the process differs from the container.
type Difference struct {
	Place Place  `json:"place"`
	Name  string `json:"name"`
	// InPod is nil for a setting that the pod does not give, and for a file.
	InPod *string `json:"inPod,omitempty"`
	Local string  `json:"local"`
	Reason
}

// Gap is something that the pod has and the process lacks. It may not matter.
type Gap struct {
	// Clue is what a failure that it caused would mention.
	Clue string
	Text string
	// Unlikely says that it is worth a word only after such a failure.
	Unlikely bool
}

// LocalPort returns where the process listens in place of a container port.
func (p *Plan) LocalPort(port int32) int {
	if moved, ok := p.Ports[port]; ok {
		return moved
	}
	return int(port)
}

func (p *Plan) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

var complaint = regexp.MustCompile(`(?i)invalid|error|unknown|not defined|cannot|unable|fail|panic|must|no such|not found|not exist|denied|required`)

// Summary names, in one line, the settings that were changed. It is empty if there are none.
func (p *Plan) Summary() string {
	var parts []string
	for _, cause := range []Cause{Election, Listener, LocalPath, Certificate, Metrics, NoWebhooks} {
		var names []string
		for _, d := range p.Differences {
			if d.Cause == cause && d.Place != File && !slices.Contains(names, d.Name) {
				names = append(names, d.Name)
			}
		}
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("%s (%s)", strings.Join(names, ", "), cause))
		}
	}
	return strings.Join(parts, "; ")
}

// HasClue reports whether a line of the process's output mentions a gap.
func (p *Plan) HasClue(line string) bool {
	return slices.ContainsFunc(p.Gaps, func(gap Gap) bool { return strings.Contains(line, gap.Clue) }) && complaint.MatchString(line)
}

// LikelyCause looks in the last lines of a process that failed to start for a gap or a difference. It returns "" if they show none.
func (p *Plan) LikelyCause(lines []string) string {
	// A usage text names every flag and default, so only a line that complains counts.
	complaints := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !complaint.MatchString(line) })
	output := strings.Join(complaints, "\n")
	for _, gap := range p.Gaps {
		if strings.Contains(output, gap.Clue) {
			return gap.Text
		}
	}
	for _, d := range p.Differences {
		named := d.Place != File && strings.Contains(output, strings.TrimPrefix(d.Name, "-"))
		if d.Cause != Chosen && d.Cause != Isolation && named {
			return fmt.Sprintf("apphost set %s to %q, since %s. To give it another value, use runmode.WithArgs or runmode.WithEnv",
				d.Name, d.Local, d.Evidence)
		}
	}
	return ""
}
