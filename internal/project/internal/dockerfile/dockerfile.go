// Package dockerfile reads a Dockerfile's stages, with the defaults of its variables filled in.
//
// BuildKit's parser is not used, since its module would raise the minimum versions of Go and of containerd for every AppHost.
package dockerfile

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"strings"
)

// Arch is left in the text where the Dockerfile has the architecture that is being built for.
const Arch = "${TARGETARCH}"

// Stage is what follows one FROM.
type Stage struct {
	// Name is in lower case, and may be empty.
	Name, Base   string
	Instructions []Instruction
}

// Instruction is one line. A variable with no known value stays in it as ${NAME}.
type Instruction struct {
	// Command is in upper case.
	Command string
	// From is the value of --from.
	From string
	// Selective says that a flag such as --exclude changes which files are copied, or where to.
	Selective bool
	// Text is what follows the flags, with any here-document. Words is that as a list, for a command that takes one.
	// The builder fills in no variable of an ENTRYPOINT or a CMD.
	Text  string
	Words []string
	// Shell says that the words were not given as JSON.
	Shell bool
	Line  int
}

var (
	escapeDirective = regexp.MustCompile("(?i)\\A(?:#\\s*\\w+\\s*=.*\\n)*?#\\s*escape\\s*=\\s*`")
	hereDocument    = regexp.MustCompile(`<<-?["']?([A-Za-z_]\w*)`)
	leadingFlag     = regexp.MustCompile(`^--([\w-]+)(?:=(\S*))?\s+`)
)

// Parse takes text with Unix line ends. It passes over what it does not understand.
func Parse(text string) []Stage {
	var stages []Stage
	global := variables{"TARGETOS": "linux", "TARGETARCH": Arch, "TARGETPLATFORM": "linux/" + Arch}
	current := global
	byStage := map[string]variables{}
	for _, l := range logicalLines(text) {
		in := instruction(l, current)
		switch in.Command {
		case "FROM":
			stage := newStage(instruction(l, global))
			stages = append(stages, stage)
			current = maps.Clone(global)
			maps.Copy(current, byStage[strings.ToLower(stage.Base)])
			byStage[stage.Name] = current
		case "ARG", "ENV":
			in.Words = current.assign(in)
		}
		if len(stages) > 0 && in.Command != "FROM" {
			last := &stages[len(stages)-1]
			last.Instructions = append(last.Instructions, in)
		}
	}
	return stages
}

func newStage(from Instruction) Stage {
	var stage Stage
	if len(from.Words) > 0 {
		stage.Base = from.Words[0]
	}
	if len(from.Words) == 3 {
		stage.Name = strings.ToLower(from.Words[2])
	}
	return stage
}

type line struct {
	text   string
	number int
}

// logicalLines drops comments, and joins continued lines and here-documents to their instruction.
func logicalLines(text string) (lines []line) {
	escape := `\`
	if escapeDirective.MatchString(text) {
		escape = "`"
	}
	continued, terminator := false, ""
	for i, physical := range strings.Split(text, "\n") {
		trimmed := strings.TrimSpace(physical)
		switch {
		case terminator == trimmed && terminator != "":
			terminator = ""
			continue
		case terminator != "" && strings.HasSuffix(trimmed, `\`):
			lines[len(lines)-1].text += " " + strings.TrimSuffix(trimmed, `\`)
			continue
		case terminator != "":
			lines[len(lines)-1].text += " " + trimmed + " ;"
			continue
		case trimmed == "" || strings.HasPrefix(trimmed, "#"):
			continue
		case !continued:
			lines = append(lines, line{number: i + 1})
		}
		last := &lines[len(lines)-1]
		trimmed, continued = strings.CutSuffix(trimmed, escape)
		last.text += " " + trimmed
		if match := hereDocument.FindStringSubmatch(last.text); match != nil && !continued {
			terminator = match[1]
			last.text += " ;"
		}
	}
	return lines
}

func instruction(l line, known variables) Instruction {
	command := strings.Fields(l.text + " #")[0]
	rest := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(l.text), command))
	in := Instruction{Command: strings.ToUpper(command), Line: l.number}
	for match := leadingFlag.FindStringSubmatch(rest); match != nil; match = leadingFlag.FindStringSubmatch(rest) {
		if match[1] == "from" {
			in.From = strings.ToLower(known.expand(match[2]))
		}
		in.Selective = in.Selective || match[1] == "exclude" || match[1] == "parents"
		rest = rest[len(match[0]):]
	}
	in.Text = rest
	if in.Command != "ENTRYPOINT" && in.Command != "CMD" {
		in.Text = known.expand(rest)
	}
	if json.Unmarshal([]byte(in.Text), &in.Words) == nil {
		return in
	}
	// What follows a semicolon by itself is a here-document.
	if hereDocument.MatchString(rest) {
		rest, _, _ = strings.Cut(rest, " ;")
	}
	in.Shell, in.Words = true, builderWords(rest, known.expand)
	if in.Command == "ENV" && len(in.Words) > 1 && !strings.Contains(in.Words[0], "=") {
		name := in.Words[0]
		in.Words = []string{name + "=" + builderText(strings.TrimSpace(strings.TrimPrefix(rest, name)), known.expand)}
	}
	return in
}

type variables map[string]string

func (v variables) expand(text string) string {
	return os.Expand(text, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		value, known := v[name]
		switch {
		case known:
			return value
		case hasFallback:
			return fallback
		}
		return "${" + reference + "}"
	})
}

// assign returns what an ARG or an ENV sets, each as NAME=VALUE.
func (v variables) assign(in Instruction) (assignments []string) {
	for _, word := range in.Words {
		name, value, assigns := strings.Cut(word, "=")
		if !assigns {
			continue
		}
		assignments = append(assignments, word)
		// The builder gives these, whatever their defaults.
		if !strings.HasPrefix(name, "TARGET") || v[name] == "" {
			v[name] = value
		}
	}
	return assignments
}
