package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/operatorhost/operatorhost/internal/control"
	"github.com/operatorhost/operatorhost/internal/progress"
	"github.com/operatorhost/operatorhost/internal/verdict"
)

// How much of each list the text shows. The JSON has all.
const shownItems, shownChanges, shownEntries = 10, 4, 40

func printVerdict(out io.Writer, r *verdict.Report) error {
	var text strings.Builder
	for _, c := range slices.Concat(r.With(verdict.Failed), r.With(verdict.Inconclusive)) {
		fmt.Fprintf(&text, "\n%s %s\n%s", strings.ToUpper(string(c.Outcome)), c.ID, indent(describeCase(c)))
	}
	var advice, skipped, untried []string
	for _, c := range r.Cases {
		for _, line := range c.Advice {
			if !slices.ContainsFunc(advice, func(earlier string) bool { return strings.HasPrefix(earlier, line) }) {
				advice = append(advice, fmt.Sprintf("%s (%s)", line, c.ID))
			}
		}
	}
	for _, c := range r.With(verdict.Skipped) {
		skipped = append(skipped, c.ID+": "+c.Reason)
	}
	for _, c := range r.With(verdict.Untried) {
		untried = append(untried, c.ID)
	}
	section(&text, "Advice, which fails nothing", advice)
	section(&text, "Not compared, as undisturbed runs differ there", r.Masked)
	section(&text, "Skipped", skipped)
	if len(untried) > 0 {
		section(&text, "Left untried, as "+r.With(verdict.Untried)[0].Reason, untried)
	}
	section(&text, "Notes", r.Notes)
	printScenarios(&text, r)
	fmt.Fprintf(&text, "\n%s\n", summary(r))
	_, err := io.WriteString(out, progress.Printable(text.String()))
	return err
}

func printScenarios(text *strings.Builder, r *verdict.Report) {
	if len(r.Cases) == 0 {
		return
	}
	fmt.Fprintf(text, "\nSeeds: %s\n", strings.Join(firstOf(r.Seeds, shownItems), ", "))
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tPASSED\tFAILED\tINCONCLUSIVE\tNOT TRIED")
	for _, name := range r.Scenarios() {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", name, r.Count(name, verdict.Passed), r.Count(name, verdict.Failed),
			r.Count(name, verdict.Inconclusive), r.Count(name, verdict.Skipped, verdict.Untried))
	}
	_ = table.Flush()
}

func summary(r *verdict.Report) string {
	took := time.Duration(r.Seconds) * time.Second
	reasons := slices.Clone(r.Reasons)
	for _, c := range r.With(verdict.Inconclusive) {
		if !slices.Contains(reasons, c.Reason) {
			reasons = append(reasons, c.Reason)
		}
	}
	why := strings.Join(firstOf(reasons, shownItems), "\n    ")
	switch r.Outcome {
	case verdict.Passed:
		passed := len(r.With(verdict.Passed))
		if passed < len(r.Cases) {
			return fmt.Sprintf("Passed: the %d cases that were tried, of %d, in %s.", passed, len(r.Cases), took)
		}
		return fmt.Sprintf("Passed: %d of %[1]d cases, in %s.", passed, took)
	case verdict.Failed:
		return strings.TrimSuffix(fmt.Sprintf("Failed: %d of %d cases, in %s.\nInconclusive: %s", len(r.With(verdict.Failed)), len(r.Cases), took, why),
			"\nInconclusive: ")
	}
	return "Inconclusive: " + why
}

// describeCase is the text for a case that has failed or is inconclusive.
func describeCase(c verdict.Case) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Fault:  %s\nResult: %s\n", c.Fault, c.Reason)
	var differences []string
	for _, d := range c.Differences {
		differences = append(differences, d.String())
	}
	for _, line := range firstOf(differences, shownItems) {
		text.WriteString(indent(line + "\n"))
	}
	for _, f := range c.Findings {
		fmt.Fprintf(&text, "Finding: %s\n", f)
	}
	if c.SameAs != "" {
		fmt.Fprintf(&text, "That is how %s fails too.\n", c.SameAs)
	}
	for _, t := range c.Timelines {
		text.WriteString("Timeline of ")
		_ = printTimeline(&text, shortened(t))
	}
	fmt.Fprintf(&text, "Replay, and add --dashboard or --debug to look closer:\n    %s\n", c.Replay)
	return text.String()
}

// shortened keeps the entries that begin shortly before the fault.
func shortened(t control.Timeline) control.Timeline {
	fault := slices.IndexFunc(t.Entries, func(e control.Entry) bool { return e.Type == control.EntryFault })
	from := max(min(fault-shownEntries/4, len(t.Entries)-shownEntries), 0)
	all := len(t.Entries)
	t.Entries = slices.Clone(t.Entries[from:min(from+shownEntries, all)])
	cut := len(t.Entries) < all
	for i, e := range t.Entries {
		cut = cut || len(e.Changes) > shownChanges
		t.Entries[i].Changes = e.Changes[:min(len(e.Changes), shownChanges)]
	}
	if cut {
		t.Notes = append(slices.Clip(t.Notes), "This is shortened: --json has all of it.")
	}
	return t
}

func section(text *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(text, "\n%s:\n%s", title, indent(strings.Join(firstOf(lines, shownItems), "\n")+"\n"))
	}
}

func firstOf(items []string, count int) []string {
	if len(items) <= count {
		return items
	}
	return append(slices.Clip(items[:count]), fmt.Sprintf("and %d more, which --json lists", len(items)-count))
}

func indent(text string) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString("    " + line)
	}
	return indented.String()
}
