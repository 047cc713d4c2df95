// Package doctor checks that a machine and an AppHost's projects are fit to
// run. It connects to no cluster.
package doctor

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Status is how a check came out.
type Status string

// The outcomes.
const (
	OK Status = "ok"
	// Note is for what only some uses need, or what may not matter.
	Note   Status = "note"
	Failed Status = "failed"
)

// Finding is the result of one check.
type Finding struct {
	// Operator is empty for the machine and the declaration.
	Operator string `json:"operator,omitempty"`
	Check    string `json:"check"`
	Status   Status `json:"status"`
	Detail   string `json:"detail"`
	// Next is what to do about anything but OK.
	Next string `json:"next,omitempty"`
}

func ok(check, detail string) Finding { return Finding{Check: check, Status: OK, Detail: detail} }

func note(check, detail, next string) Finding {
	return Finding{Check: check, Status: Note, Detail: detail, Next: next}
}

func failed(check, detail, next string) Finding {
	return Finding{Check: check, Status: Failed, Detail: detail, Next: next}
}

// Report is all the findings.
type Report struct {
	Findings []Finding `json:"findings"`
}

// Err is nil unless a check failed.
func (r Report) Err() error {
	var checks []string
	for _, f := range r.Findings {
		if f.Status == Failed {
			checks = append(checks, f.subject())
		}
	}
	if len(checks) == 0 {
		return nil
	}
	return fmt.Errorf("these checks failed: %s", strings.Join(checks, ", "))
}

func (f Finding) subject() string { return strings.TrimSpace(f.Operator + " " + f.Check) }

// Print writes the report as a table.
func (r Report) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	// A compiler's message has tabs and lines of its own.
	inCell := strings.NewReplacer("\t", "    ", "\n", "\n\t\t")
	for _, f := range r.Findings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", f.Status, f.subject(), inCell.Replace(f.Detail))
		if f.Next != "" {
			fmt.Fprintf(table, "\t\tNext: %s\n", inCell.Replace(f.Next))
		}
	}
	return table.Flush()
}
