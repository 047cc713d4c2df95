package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/gobuild"
)

// commandLine is what must be known of the arguments before it is clear whose they are to parse.
type commandLine struct {
	dir        string
	namesDir   bool
	hasProject bool
	command    string
	// rest is everything but --apphost.
	rest []string
}

func scan(args []string) commandLine {
	var line commandLine
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--":
			line.rest = append(line.rest, args[i:]...)
			return line
		case name == "--apphost":
			if !hasValue && i+1 < len(args) {
				i++
				value = args[i]
			}
			line.dir, line.namesDir = value, true
			continue
		case name == "--project":
			line.hasProject = true
		case line.command == "" && !strings.HasPrefix(name, "-"):
			line.command = args[i]
		}
		line.rest = append(line.rest, args[i])
	}
	return line
}

// appHost returns the folder of the user's AppHost, or "" for the implicit one.
func (l commandLine) appHost() (string, error) {
	dir := ""
	switch {
	case l.command == "init", l.command == "envtest":
	case l.namesDir && l.hasProject:
		return "", console.UsageError{Err: errors.New("--apphost and --project conflict: an AppHost names its own projects")}
	case l.namesDir && (l.dir == "" || strings.HasPrefix(l.dir, "--")):
		// What stands in its place is another flag, whose value may be a secret.
		return "", console.UsageError{Err: errors.New("--apphost needs a folder")}
	case l.namesDir:
		dir = gobuild.FindAppHost(l.dir)
		if dir == "" {
			return "", fmt.Errorf("%s holds no AppHost, which is a main package that imports the apphost package: "+
				"\"apphost init\" writes one", l.dir)
		}
	case !l.hasProject:
		dir = gobuild.FindAppHost(".")
	}
	if dir == "" {
		return "", nil
	}
	return filepath.Abs(dir)
}

// asksAboutCommands reports whether the answer is a list of commands or flags, or help on one that an AppHost has too.
func (l commandLine) asksAboutCommands() bool {
	asks := slices.Contains([]string{"", "help", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}, l.command)
	return asks && !slices.Contains(l.rest, "init") && !slices.Contains(l.rest, "envtest")
}

// needsAppHost is false where this program gives the same answer, which spares a build and works while the AppHost does not compile.
func (l commandLine) needsAppHost(dir string) bool {
	if l.asksAboutCommands() {
		return sourceMatches(dir, addsCommands)
	}
	switch l.command {
	case "help", "version", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd:
		return false
	case "status", "logs", "events", "describe", "findings", "wait", "restart", "stop", "kubeconfig":
		// These commands find a run by its AppHost's folders. If the AppHost chooses those, only it knows them.
		return slices.ContainsFunc(l.rest, asksForRelease) || sourceMatches(dir, choosesFolders)
	}
	return true
}

func asksForRelease(arg string) bool {
	return arg == "--deployed" || strings.HasPrefix(arg, "--deployed=")
}

var (
	addsCommands   = regexp.MustCompile(`\bWithCommands\(`)
	choosesFolders = regexp.MustCompile(`\bWith(State)?Dir\(`)
)

func sourceMatches(dir string, call *regexp.Regexp) bool {
	return slices.ContainsFunc(gobuild.SourceFiles(dir), func(path string) bool {
		code, _ := os.ReadFile(path)
		return call.Match(code)
	})
}
