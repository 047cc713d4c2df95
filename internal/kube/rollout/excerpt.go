package rollout

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// lastLines are always shown, out of the searchedLines that are read.
	lastLines, searchedLines = 30, 20000
	maxDenials               = 3
)

var (
	// None of these matches an indented line, which belongs to a stack or a usage text.
	fatalLine = regexp.MustCompile(`^(panic: |fatal error: |F\d{4} )|^\S.*(?i:\b(level|severity)"?[=:] ?"?(fatal|panic)|\t(fatal|panic)\t)`)
	errorLine = regexp.MustCompile(`^E\d{4} |^(\S.*)?(?i:\b(error|failed|unable to|cannot|invalid)\b)`)
	usageLine = regexp.MustCompile(`^(?i:usage)( of .*)?:`)
	// stackFrame is a call in a stack, whose function may be named Error.
	stackFrame = regexp.MustCompile(`^(created by )?[\w./-]+\.[\w.()*\[\]-]+(\(.*\))?$`)
	denialText = regexp.MustCompile(`cannot \w+ resource \\*"[^"]+" in API group \\*"[^"]*"`)
)

// excerpt returns a log's last lines, after those earlier ones that are likely to say why the program failed.
func excerpt(lines []string) []string {
	tail := max(len(lines)-lastLines, 0)
	var shown []string
	next := 0
	skipTo := func(i int) {
		if i > next {
			shown = append(shown, fmt.Sprintf("[%d line(s) left out]", i-next))
		}
	}
	for _, i := range causes(lines) {
		if i < tail {
			skipTo(i)
			shown, next = append(shown, lines[i]), i+1
		}
	}
	skipTo(tail)
	return append(shown, lines[tail:]...)
}

// causes returns, in order, the indexes of the first denials, the last fatal line, the last error and the line before a usage text.
func causes(lines []string) []int {
	var found []int
	var denials []string
	fatal, failure, beforeUsage, lastText := -1, -1, -1, -1
	for i, line := range lines {
		switch denial := denialText.FindString(line); {
		case strings.TrimSpace(line) == "":
			continue
		case denial != "" && len(denials) < maxDenials && !slices.Contains(denials, denial):
			found, denials = append(found, i), append(denials, denial)
		case fatalLine.MatchString(line):
			fatal = i
		case usageLine.MatchString(line):
			beforeUsage = lastText
		case errorLine.MatchString(line) && !stackFrame.MatchString(line):
			failure = i
		}
		lastText = i
	}
	found = slices.DeleteFunc(append(found, fatal, failure, beforeUsage), func(i int) bool { return i < 0 })
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
