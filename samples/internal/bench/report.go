//go:build linux

package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
)

// report holds the rows of the tables.
type report struct {
	pairs, limits, skipped []string
}

// pair compares times. A goal is the highest ratio that meets it, or 0 for none.
func (r *report) pair(what, against string, ours, baseline sample, goal float64) {
	ratio := ours.seconds / baseline.seconds
	r.pairs = append(r.pairs, fmt.Sprintf("| %s | %.2f s, %.0f MB | %s | %.2f s, %.0f MB | %.2f | %s |",
		what, ours.seconds, ours.megabytes, against, baseline.seconds, baseline.megabytes, ratio, verdict(ratio, goal, "")))
}

func (r *report) limit(what string, value, goal float64, unit string) {
	r.limits = append(r.limits, fmt.Sprintf("| %s | %.3g%s | %s |", what, value, unit, verdict(value, goal, unit)))
}

func verdict(value, goal float64, unit string) string {
	switch {
	case goal == 0:
		return ""
	case value <= goal:
		return fmt.Sprintf("%g%s, met", goal, unit)
	}
	return fmt.Sprintf("%g%s, **missed**", goal, unit)
}

func (r *report) print(w io.Writer, runs int) {
	text := fmt.Sprintf("Medians of %d runs, with peak memory, on %d cores with %s.\n", runs, runtime.NumCPU(), runtime.Version())
	table := func(header string, rows []string) {
		if len(rows) > 0 {
			text += "\n" + header + "\n" + strings.Repeat("|---", strings.Count(header, "|")-1) + "|\n" + strings.Join(rows, "\n") + "\n"
		}
	}
	table("| Ours | | Baseline | | Ratio | Goal |", r.pairs)
	table("| Figure | | Goal |", r.limits)
	for _, reason := range r.skipped {
		text += "\nSkipped " + reason + "\n"
	}
	_, _ = io.WriteString(w, text)
}
