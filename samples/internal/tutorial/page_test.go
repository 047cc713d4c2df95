//go:build linux

package tutorial_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// step is one thing that the page asks of its reader: to run a command, or to write or edit a file.
type step struct {
	command string
	// shown has the lines of output that follow the command on the page.
	shown []string

	// file is written whole if before is empty. Otherwise after replaces before.
	file, before, after string
}

var codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// readSteps accepts no block that it would not try, so the page cannot show one that is untested.
func readSteps(t *testing.T, page string) []step {
	var steps []step
	for _, block := range codeBlock.FindAllStringSubmatch(strings.ReplaceAll(page, "\r\n", "\n"), -1) {
		language, text := block[1], block[2]
		first, rest, _ := strings.Cut(text, "\n")
		switch {
		case language == "console" && strings.HasPrefix(first, "$ "):
			steps = append(steps, commands(text)...)
		case language == "go" && strings.HasPrefix(first, "// "):
			steps = append(steps, step{file: strings.TrimPrefix(first, "// "), after: rest})
		case language == "diff" && strings.HasPrefix(first, "--- "):
			steps = append(steps, edit(strings.TrimPrefix(first, "--- "), rest))
		default:
			t.Fatalf("this block is no command, and its first line names no file:\n%s", block[0])
		}
	}
	return steps
}

func commands(text string) []step {
	var steps []step
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		command, isCommand := strings.CutPrefix(line, "$ ")
		last := len(steps) - 1
		switch {
		case command == "echo $?":
			// That is how the page says that a command fails.
			steps[last].command += "; " + command
		case isCommand:
			steps = append(steps, step{command: command})
		case line != "" && line != "...":
			steps[last].shown = append(steps[last].shown, line)
		}
	}
	return steps
}

func edit(file, diff string) step {
	s := step{file: file}
	for line := range strings.Lines(diff) {
		mark, text := line[0], line[1:]
		if mark != '+' {
			s.before += text
		}
		if mark != '-' {
			s.after += text
		}
	}
	return s
}

// varying matches what differs from run to run: a path in the reader's home, an address with
// its port, a time of day, a duration and a hash. It also matches "...", which shortens a line.
var varying = regexp.MustCompile(`~/[^ ']*|http://127\S*|\d\d:\d\d:[\d.]+|\b(\d+m)?[\d.]+s\b|\b[0-9a-f]{8,}\b|\.\.\.`)

// missing returns the shown lines that are not in the output. Their order is free, as a command does several things at once.
func missing(shown []string, output string) []string {
	var printed []string
	for line := range strings.Lines(output) {
		printed = append(printed, oneSpaced(line))
	}
	return slices.DeleteFunc(slices.Clone(shown), func(line string) bool {
		parts := varying.Split(oneSpaced(line), -1)
		for i, part := range parts {
			parts[i] = regexp.QuoteMeta(part)
		}
		return slices.ContainsFunc(printed, regexp.MustCompile("^"+strings.Join(parts, ".*")+"$").MatchString)
	})
}

func oneSpaced(line string) string { return strings.Join(strings.Fields(line), " ") }

func TestOnlyWhatVariesIsFree(t *testing.T) {
	const output = "ok  Building website (17.9s)\nWrote /tmp/x/main.go. Next\nFailed: 3 of 13 cases, in 2m8s.\n"
	absent := []string{"Failed: 2 of 13 cases, in 40s.", "ok  Building (1.0s)", "Wrote"}
	present := []string{"Failed: 3 of 13 cases, in 40s.", "ok  Building website (1.0s)", "Wrote ~/src/main.go. Next", "Wrote ..."}
	if got := missing(slices.Concat(present, absent), output); !slices.Equal(got, absent) {
		t.Errorf("got %q, want %q", got, absent)
	}
}
