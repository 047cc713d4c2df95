package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/runmode"
)

func explainCommand(h Host) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Show what was worked out about each operator, and why",
		Long: `Explain shows each operator's main package, manifests, workload, container and
image layout, with the evidence for each and what overrides it. Then it shows the
local process, and each way in which that differs from the pod.

It connects to no cluster. It builds the operator and asks it for --help, as a run does.`,
		Example: "  apphost explain\n  apphost explain --json",
		Args:    cobra.NoArgs,
		RunE: withSession(h, func(cmd *cobra.Command, s session, _ []string) error {
			operators, err := runmode.Explain(cmd.Context(), s.runInput())
			if err != nil {
				return err
			}
			s.console.Progress.Flush(cmd.Context())
			errs := []error{printResult(results(cmd), asJSON, explanation{operators}, explainedLines)}
			for _, o := range operators {
				if o.Error != "" {
					errs = append(errs, errors.New(o.Error))
				}
			}
			return errors.Join(errs...)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

type explanation struct {
	Operators []runmode.Explanation `json:"operators"`
}

func explainedLines(all explanation) (lines []string) {
	for i, o := range all.Operators {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, "Operator "+o.Name)
		for _, found := range o.Inferences {
			lines = append(lines, fmt.Sprintf("  %s: %s", found.Subject, found.Value), "    because "+found.Evidence)
			if found.Override != "" {
				lines = append(lines, "    to override: "+found.Override)
			}
		}
		if o.Process != nil {
			lines = append(lines, processLines(o)...)
		}
	}
	return lines
}

func processLines(o runmode.Explanation) []string {
	p := o.Process
	lines := []string{"", "Its local process starts in " + p.Dir}
	section := func(heading string, items []string) {
		if len(items) > 0 {
			lines = append(lines, "  "+heading+":")
		}
		for _, item := range items {
			lines = append(lines, "    "+item)
		}
	}
	var ports, differences, standIns []string
	for _, port := range p.Ports {
		if port.Moved {
			ports = append(ports, fmt.Sprintf("%d moves to a free port on loopback", port.Container))
		} else {
			ports = append(ports, fmt.Sprintf("%d stays, since no setting is known to move it", port.Container))
		}
	}
	for _, d := range p.Differences {
		inPod := ""
		if d.InPod != nil && *d.InPod == "" {
			inPod = ", where the pod gives it no value"
		} else if d.InPod != nil {
			inPod = ", where the pod has " + oneLine(*d.InPod)
		}
		differences = append(differences, fmt.Sprintf("%s %s is %s%s", d.Place, d.Name, oneLine(d.Local), inPod), "  because "+d.Evidence)
	}
	for _, standIn := range p.StandIns {
		standIns = append(standIns, standIn.Object, "  because "+standIn.Reason)
	}
	section("command line", eachOnOneLine(p.Command))
	section("variables", eachOnOneLine(p.Env))
	section("ports", ports)
	section("the cluster's network", []string{p.Network})
	section("differences from the pod", differences)
	section("idle stand-ins in the cluster", standIns)
	section("what it lacks", p.Lacks)
	return lines
}

// oneLine quotes a value that could otherwise be misread, or could steer the terminal.
func oneLine(value string) string {
	if value == "" || strings.TrimSpace(value) != value || strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(value)
	}
	return value
}

func eachOnOneLine(values []string) (lines []string) {
	for _, value := range values {
		lines = append(lines, oneLine(value))
	}
	return lines
}
