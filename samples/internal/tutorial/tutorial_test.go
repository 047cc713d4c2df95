//go:build linux

// Package tutorial_test follows docs/tutorial.md: it runs the page's commands, makes its edits, and looks for each line of
// output that it shows. It is in this module because the tutorial's project is built with this module's versions.
package tutorial_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/testenv"
)

// The test departs from the page in one way. The scaffold gets the versions of samples/go.mod in place of kubebuilder's
// own, so that nothing is compiled a second time. For that, this script stands before kubebuilder.
const kubebuilderScript = `#!/bin/sh -e
# It calls "go get" and "go mod tidy", which would download its own versions.
PATH="$TOOLS/offline:$PATH" "$KUBEBUILDER" "$@"
project=$(go list -m)
library=github.com/operatorhost/operatorhost
cp "$SAMPLES/go.mod" "$SAMPLES/go.sum" .
go mod edit -module "$project" -droprequire $library -dropreplace $library
`

const offlineGoScript = `#!/bin/sh
case $1 in get | mod) exit ;; esac
exec "$GO" "$@"
`

// looksOnly matches the commands that a reader would repeat if the operator had not caught up yet.
var looksOnly = regexp.MustCompile(`^(apphost (describe|findings|status)|kubectl get)\b`)

// deploy is the first command that needs containers.
const deploy = "apphost deploy"

func TestTutorial(t *testing.T) {
	testenv.SkipIfShort(t, "clusters")
	kubebuilder := testenv.RequireProgram(t, "kubebuilder")
	testenv.RequireProgram(t, "kubectl")
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "tutorial.md"))
	testenv.Must(t, err)
	steps := readSteps(t, string(page))
	if !slices.ContainsFunc(steps, func(s step) bool { return s.command == deploy }) {
		t.Fatalf("the page has no step %q", deploy)
	}

	reader := newTerminal(t, kubebuilder)
	t.Cleanup(func() {
		if t.Failed() {
			output, _ := reader.run("apphost stop; apphost clean --delete-cluster --yes")
			t.Log(output)
		}
	})
	for _, s := range steps {
		if s.command == deploy {
			// Tests with containers take turns, so the others need not wait for the earlier steps.
			testenv.RequireContainers(t)
		}
		switch {
		case s.file != "":
			testenv.Must(t, reader.save(s))
		case looksOnly.MatchString(s.command):
			testenv.Eventually(t, s.command, func() error { return reader.try(s) })
		default:
			testenv.Must(t, reader.try(s))
		}
	}
}

// terminal keeps a shell's variables, and with them its folder, from one command to the next.
type terminal struct {
	t         *testing.T
	dir       string
	variables []string
	savedIn   string
}

func newTerminal(t *testing.T, kubebuilder string) *terminal {
	root, tools := testenv.Root(t), t.TempDir()
	goProgram := testenv.RequireProgram(t, "go")
	testenv.Must(t, os.Mkdir(filepath.Join(tools, "offline"), 0o755))
	testenv.Must(t, os.WriteFile(filepath.Join(tools, "offline", "go"), []byte(offlineGoScript), 0o700))
	testenv.Must(t, os.WriteFile(filepath.Join(tools, "kubebuilder"), []byte(kubebuilderScript), 0o700))
	if output, err := exec.Command("go", "-C", root, "build", "-ldflags=-s -w", "-o", tools, "./cmd/apphost").CombinedOutput(); err != nil {
		t.Fatalf("building apphost: %v\n%s", err, output)
	}
	gitConfig := filepath.Join(tools, "gitconfig")
	testenv.Must(t, os.WriteFile(gitConfig, []byte("[user]\nname = test\nemail = test@example.com\n"), 0o600))
	variables := append(os.Environ(),
		"PATH="+tools+":"+os.Getenv("PATH"),
		"TOOLS="+tools, "KUBEBUILDER="+kubebuilder, "GO="+goProgram, "SAMPLES="+filepath.Join(root, "samples"),
		// None of this machine's clusters or settings is within reach.
		"KUBECONFIG="+filepath.Join(tools, "absent"), "KUBECACHEDIR="+t.TempDir(), "GIT_CONFIG_GLOBAL="+gitConfig,
	)
	return &terminal{t: t, dir: t.TempDir(), variables: variables, savedIn: filepath.Join(tools, "variables")}
}

func (term *terminal) run(command string) (string, error) {
	shell := exec.Command("sh", "-c", command+` && env -0 >"$0"`, term.savedIn)
	shell.Dir, shell.Env = term.dir, term.variables
	output, err := shell.CombinedOutput()
	if err != nil {
		return string(output), err
	}
	saved, err := os.ReadFile(term.savedIn)
	term.variables = strings.FieldsFunc(string(saved), func(r rune) bool { return r == 0 })
	for _, variable := range term.variables {
		if dir, found := strings.CutPrefix(variable, "PWD="); found {
			term.dir = dir
		}
	}
	return string(output), err
}

func (term *terminal) try(s step) error {
	output, err := term.run(s.command)
	term.t.Logf("$ %s\n%s", s.command, output)
	if lines := missing(s.shown, output); len(lines) > 0 {
		err = errors.Join(err, fmt.Errorf("it did not print these lines of the page:\n%s", strings.Join(lines, "\n")))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.command, err)
	}
	return nil
}

func (term *terminal) save(s step) error {
	path := filepath.Join(term.dir, s.file)
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := s.after
	if s.before != "" {
		if count := strings.Count(string(old), s.before); count != 1 {
			return fmt.Errorf("%s has these lines %d times:\n%s", s.file, count, s.before)
		}
		text = strings.Replace(string(old), s.before, s.after, 1)
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
