package program

import (
	"os"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/operatorhost/operatorhost/internal/project/internal/dockerfile"
)

// startLine is an ENTRYPOINT or a CMD, without the init process or the shell that only passes it on.
type startLine struct {
	words  []string
	origin string
	// shell says that a shell reads the line, which hands the program nothing else.
	shell bool
	// variables are those that the shell fills in. opaque says that the words are not all that it does, or not all known.
	variables []string
	opaque    bool
}

var initProcesses = []string{"tini", "tini-static", "dumb-init", "catatonit"}

// readStart takes the image's variables as NAME=VALUE.
func readStart(in dockerfile.Instruction, env []string, origin string) startLine {
	line := startLine{words: in.Words, origin: origin}
	if in.Shell {
		line.readShell(in.Text, env)
	}
	for len(line.words) > 0 {
		switch name := path.Base(line.words[0]); {
		case name == "exec" || slices.Contains(initProcesses, name):
			line.words = line.words[1:]
			for len(line.words) > 0 && strings.HasPrefix(line.words[0], "-") {
				line.words = line.words[1:]
			}
		case IsLauncher(name) && len(line.words) > 2 && line.words[1] == "-c":
			line.readShell(line.words[2], env)
		default:
			return line
		}
	}
	return line
}

func (l *startLine) readShell(text string, env []string) {
	lookUp := func(name string) string {
		l.variables = append(l.variables, name)
		for _, assignment := range slices.Backward(env) {
			if value, found := strings.CutPrefix(assignment, name+"="); found && !strings.Contains(value, "${") {
				return value
			}
		}
		l.opaque = true
		return "${" + name + "}"
	}
	words, simple := dockerfile.ShellWords(text, func(reference string) string { return os.Expand(reference, lookUp) })
	l.words, l.shell, l.opaque = words, true, l.opaque || !simple
}

// isKnown reports whether the words are what a container gets, which may give the variables other values.
func (l startLine) isKnown(c *corev1.Container) bool {
	overridden := slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return slices.Contains(l.variables, v.Name) })
	return !l.opaque && !overridden
}

// placeArgs sets the arguments that the image gives the program, or else says which line hides them.
func (l *Layout) placeArgs(img *image, c *corev1.Container) {
	entry, cmd := img.entrypoint, img.cmd
	isProgram := func(word string) bool { return path.Base(word) == path.Base(l.Path) }
	switch {
	case len(entry.words) == 0 && len(c.Args) > 0:
		l.StartedByArgs = len(c.Command) == 0 && isProgram(c.Args[0])
	case len(entry.words) == 0 && len(cmd.words) == 0:
	case len(entry.words) == 0 && isProgram(cmd.words[0]) && cmd.isKnown(c):
		l.DefaultArgs = cmd.words[1:]
	case len(entry.words) == 0:
		l.UnreadStart = cmd.origin
	case !isProgram(entry.words[0]) || !entry.isKnown(c):
		l.UnreadStart = entry.origin
	case entry.shell || cmd.shell:
		l.Args = entry.words[1:]
	default:
		l.Args, l.DefaultArgs = entry.words[1:], cmd.words
	}
	if len(c.Command) > 0 {
		l.UnreadStart = ""
	}
}
