// Package makefile reads as much of a Makefile as can be known without running anything.
package makefile

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Unknown stands for text that only make could work out, such as a shell's output.
const Unknown = "\x00"

// conditionalMark precedes text from within a conditional, which may or may not apply.
const conditionalMark = "\x01"

// IsCertain reports whether text is all known, and depends on no conditional.
func IsCertain(text string) bool { return !strings.ContainsAny(text, Unknown+conditionalMark) }

// File is a Makefile with those that it includes. The project's folder is "." in it.
type File struct {
	variables map[string]string
	rules     map[string]*rule
	text      []byte
}

type rule struct {
	prerequisites []string
	commands      []string
	variables     map[string]string
}

// Read reads the Makefile in dir. With none, the File has no targets.
func Read(dir string) *File {
	for _, name := range []string{"GNUmakefile", "Makefile", "makefile"} {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			return parse(dir, data)
		}
	}
	return Parse(nil)
}

// Parse reads a Makefile's text, and follows no includes.
func Parse(data []byte) *File { return parse("", data) }

// Text returns all that was read, for telling whether it has changed.
func (f *File) Text() []byte { return f.text }

// Set gives a variable a value, as an argument of make would.
func (f *File) Set(name, value string) { f.variables[name] = value }

// Targets returns the names of the targets, sorted.
func (f *File) Targets() []string { return slices.Sorted(maps.Keys(f.rules)) }

// Recipe returns a target's lines, with variables expanded and continuations joined. Commands and Words split one.
func (f *File) Recipe(target string) []string {
	r := f.rules[target]
	if r == nil {
		return nil
	}
	var lines []string
	for _, command := range r.commands {
		lines = append(lines, f.expand(strings.ReplaceAll(command, "$@", target), r.variables))
	}
	return lines
}

// Prerequisites returns what make makes before a target.
func (f *File) Prerequisites(target string) []string {
	r := f.rules[target]
	if r == nil {
		return nil
	}
	return strings.Fields(f.expand(strings.Join(r.prerequisites, " "), nil))
}

var reference = regexp.MustCompile(`\$(\$|\([^()]*\)|\{[^{}]*\})`)

// maxExpansion ends a variable that doubles itself.
const maxExpansion = 1 << 20

// expand replaces variables, those of local first. The limit on rounds ends one that refers to itself.
func (f *File) expand(text string, local map[string]string) string {
	for range 10 {
		size := len(text)
		text = reference.ReplaceAllStringFunc(text, func(ref string) string {
			value := f.value(strings.Trim(ref, "$(){}"), local)
			size += len(value)
			if size > maxExpansion {
				return Unknown
			}
			return value
		})
	}
	return reference.ReplaceAllString(text, Unknown)
}

func (f *File) value(name string, local map[string]string) string {
	if value, ok := local[name]; ok {
		return value
	}
	if value, ok := f.variables[name]; ok {
		return value
	}
	switch function, argument, _ := strings.Cut(name, " "); function {
	case "abspath", "realpath", "strip", "wildcard":
		return strings.TrimSpace(argument)
	}
	return Unknown
}
