package makefile

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	continuation = regexp.MustCompile(`[ \t]*\\\n[ \t]*`)
	assignment   = regexp.MustCompile(`^(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}=|[?+!]=)\s*(.*)$`)
	ruleHead     = regexp.MustCompile(`^([^:=]+)::?(.*)$`)
	conditional  = regexp.MustCompile(`^(ifn?eq|ifn?def|define|else|endif|endef)(\s|\(|$)`)
	include      = regexp.MustCompile(`^[-s]?include\s+(.*)$`)
)

type parser struct {
	*File
	dir      string
	included map[string]bool
	// depth counts the conditionals around the present line.
	depth int
}

func parse(dir string, data []byte) *File {
	f := &File{rules: map[string]*rule{}, variables: map[string]string{
		"CURDIR": ".", "PWD": ".", "shell pwd": ".", "shell git rev-parse --show-toplevel": ".", "MAKE": "make",
	}}
	p := &parser{File: f, dir: dir, included: map[string]bool{}}
	p.read(data)
	return f
}

func (p *parser) read(data []byte) {
	p.text = append(p.text, data...)
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	var current []*rule
	for line := range strings.SplitSeq(continuation.ReplaceAllString(text, " "), "\n") {
		if command, ok := strings.CutPrefix(line, "\t"); ok && current != nil {
			p.addCommand(current, command)
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if match := conditional.FindStringSubmatch(line); match != nil {
			if strings.HasPrefix(match[1], "end") {
				p.depth--
			} else if match[1] != "else" {
				p.depth++
			}
		} else if match := assignment.FindStringSubmatch(line); match != nil {
			p.assign(p.variables, match[1], match[2], match[3])
			current = nil
		} else if match := include.FindStringSubmatch(line); match != nil {
			p.include(match[1])
			current = nil
		} else if match := ruleHead.FindStringSubmatch(line); match != nil {
			current = p.addRules(match[1], strings.TrimSpace(match[2]))
		}
	}
}

func (p *parser) include(patterns string) {
	if p.dir == "" {
		return
	}
	for pattern := range strings.FieldsSeq(strings.ReplaceAll(p.expand(patterns, nil), conditionalMark, "")) {
		// Through an FS, so that the folder's own name is not read as a pattern.
		names, _ := fs.Glob(os.DirFS(p.dir), path.Clean(pattern))
		if strings.HasPrefix(pattern, "../") {
			names = []string{pattern}
		}
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(p.dir, name))
			if err == nil && !p.included[name] {
				p.included[name] = true
				p.read(data)
			}
		}
	}
}

func (p *parser) marked(text string) string {
	if p.depth > 0 {
		return conditionalMark + text
	}
	return text
}

func (p *parser) addCommand(rules []*rule, command string) {
	command = strings.TrimLeft(command, "@+- \t")
	if command == "" || command[0] == '#' {
		return
	}
	for _, r := range rules {
		r.commands = append(r.commands, p.marked(command))
	}
}

func (p *parser) addRules(targets, rest string) []*rule {
	var rules []*rule
	for target := range strings.FieldsSeq(p.expand(targets, nil)) {
		if p.rules[target] == nil {
			p.rules[target] = &rule{variables: map[string]string{}}
		}
		r := p.rules[target]
		rules = append(rules, r)
		if match := assignment.FindStringSubmatch(rest); match != nil {
			p.assign(r.variables, match[1], match[2], match[3])
			continue
		}
		prerequisites, command, _ := strings.Cut(rest, ";")
		r.prerequisites = append(r.prerequisites, strings.Fields(strings.ReplaceAll(prerequisites, "|", " "))...)
		p.addCommand([]*rule{r}, command)
	}
	return rules
}

func (p *parser) assign(variables map[string]string, name, operator, value string) {
	value = p.marked(value)
	old, defined := variables[name]
	if !defined {
		old, defined = p.variables[name]
	}
	switch operator {
	case "=":
	case "?=":
		if defined {
			return
		}
	case "+=":
		value = strings.TrimSpace(old + " " + value)
	case "!=":
		value = Unknown
	default:
		value = p.expand(value, nil)
	}
	variables[name] = value
}
