package markers

import (
	"bytes"
	"regexp"
	"strings"
)

// makefile is as much of a Makefile as can be known without running anything.
type makefile struct {
	variables map[string]string
	rules     map[string]*rule
}

type rule struct {
	prerequisites []string
	commands      []string
}

// unknown stands for text that only make could work out.
const unknown = "\x00"

var (
	continuation = regexp.MustCompile(`[ \t]*\\\n[ \t]*`)
	assignment   = regexp.MustCompile(`^(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}=|[?+!]=)\s*(.*)$`)
	ruleHead     = regexp.MustCompile(`^([^:=]+)::?(.*)$`)
	conditional  = regexp.MustCompile(`^(ifn?eq|ifn?def|define|else|endif|endef)\b`)
	reference    = regexp.MustCompile(`\$(\$|\([^()]*\)|\{[^{}]*\})`)
)

func parseMakefile(data []byte) *makefile {
	m := &makefile{rules: map[string]*rule{}, variables: map[string]string{"CURDIR": ".", "PWD": ".", "shell pwd": "."}}
	text := strings.ReplaceAll(string(bytes.TrimPrefix(data, byteOrderMark)), "\r\n", "\n")
	var current []*rule
	depth := 0 // of conditionals, whose contents may or may not apply
	for line := range strings.SplitSeq(continuation.ReplaceAllString(text, " "), "\n") {
		if command, ok := strings.CutPrefix(line, "\t"); ok && current != nil {
			command = strings.TrimLeft(command, "@+- \t")
			if command != "" && command[0] != '#' {
				for _, r := range current {
					r.commands = append(r.commands, uncertain(command, depth))
				}
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if keyword := conditional.FindString(line); strings.HasPrefix(keyword, "end") {
			depth--
		} else if keyword != "" && keyword != "else" {
			depth++
		} else if match := assignment.FindStringSubmatch(line); match != nil {
			m.assign(match[1], match[2], uncertain(match[3], depth))
			current = nil
		} else if match := ruleHead.FindStringSubmatch(line); match != nil {
			current = m.addRules(strings.Fields(match[1]), strings.Fields(match[2]))
		}
	}
	// However the project fetches the program, the library stands in for it.
	m.variables["CONTROLLER_GEN"] = "controller-gen"
	return m
}

func uncertain(text string, depth int) string {
	if depth > 0 {
		return unknown + text
	}
	return text
}

func (m *makefile) addRules(targets, prerequisites []string) []*rule {
	var rules []*rule
	for _, target := range targets {
		if m.rules[target] == nil {
			m.rules[target] = &rule{}
		}
		m.rules[target].prerequisites = append(m.rules[target].prerequisites, prerequisites...)
		rules = append(rules, m.rules[target])
	}
	return rules
}

func (m *makefile) assign(name, operator, value string) {
	old, defined := m.variables[name]
	switch operator {
	case "=":
	case "?=":
		if defined {
			return
		}
	case "+=":
		value = strings.TrimSpace(old + " " + value)
	case "!=":
		value = unknown
	default:
		value = m.expand(value)
	}
	m.variables[name] = value
}

// expand replaces variables. The limit on rounds ends one that refers to itself.
func (m *makefile) expand(text string) string {
	for range 10 {
		text = reference.ReplaceAllStringFunc(text, func(ref string) string {
			if value, ok := m.variables[strings.Trim(ref, "$(){}")]; ok {
				return value
			}
			return unknown
		})
	}
	return text
}

// words splits a command as the shell would, and reports whether it is one simple command.
func words(command string) (list []string, simple bool) {
	var word strings.Builder
	var quote rune
	flush := func() {
		if word.Len() > 0 {
			list = append(list, word.String())
			word.Reset()
		}
	}
	for _, c := range command {
		switch {
		case c == quote && quote != 0:
			quote = 0
		case quote == '\'':
			word.WriteRune(c)
		case strings.ContainsRune("$`\\", c):
			return nil, false
		case quote != 0:
			word.WriteRune(c)
		case c == '"' || c == '\'':
			quote = c
		case strings.ContainsRune(";&|<>()", c):
			return nil, false
		case c == '#' && word.Len() == 0:
			return list, true
		case c == ' ' || c == '\t':
			flush()
		default:
			word.WriteRune(c)
		}
	}
	flush()
	return list, quote == 0
}
