package apphost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/operatorhost/operatorhost/internal/dotenv"
	"github.com/operatorhost/operatorhost/internal/model"
)

// parameterValues finds each parameter's value the first time that it is needed.
type parameterValues struct {
	app *model.App
	cmd *cobra.Command

	mu     sync.Mutex
	known  map[string]string
	dotenv func() (map[string]string, error)
}

func newParameterValues(app *model.App, cmd *cobra.Command) (*parameterValues, error) {
	v := &parameterValues{app: app, cmd: cmd, known: map[string]string{}}
	v.dotenv = sync.OnceValues(func() (map[string]string, error) { return dotenv.Read(filepath.Join(app.Dir, ".env")) })
	given, _ := cmd.Flags().GetStringArray("param")
	for _, assignment := range given {
		name, value, found := strings.Cut(assignment, "=")
		if !found {
			return nil, usageError(cmd, errors.New("--param takes NAME=VALUE"))
		}
		if app.Parameter(name) == nil {
			return nil, usageError(cmd, fmt.Errorf("--param: the AppHost has no parameter %q", name))
		}
		v.known[name] = value
	}
	return v, nil
}

func paramFlag(cmd *cobra.Command) {
	cmd.Flags().StringArray("param", nil, "a parameter's `NAME=VALUE`; give secrets by variable or .env, since others can see a command line")
}

func (v *parameterValues) get(p *model.Parameter, useDefault bool) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	value, found := v.known[p.Name]
	if !found {
		var err error
		if value, err = v.find(p, useDefault); err != nil {
			return "", err
		}
		v.known[p.Name] = value
	}
	if p.Secret {
		v.app.Progress.Conceal(value)
	}
	return value, nil
}

func (v *parameterValues) find(p *model.Parameter, useDefault bool) (string, error) {
	variable := "APPHOST_PARAM_" + model.VariableName(p.Name)
	if value, found := os.LookupEnv(variable); found {
		return value, nil
	}
	file, err := v.dotenv()
	if value, found := file[variable]; found || err != nil {
		return value, err
	}
	if p.Default != nil && useDefault {
		return *p.Default, nil
	}
	if in, ok := v.cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) {
		return v.prompt(p, in)
	}
	return "", fmt.Errorf("the parameter %q has no value: set %s, in the environment or in %s, or pass --param %[1]s=VALUE",
		p.Name, variable, filepath.Join(v.app.Dir, ".env"))
}

func (v *parameterValues) prompt(p *model.Parameter, in *os.File) (string, error) {
	defer v.app.Progress.Pause()()
	// In raw mode Ctrl-C arrives as input, so the terminal is always put back.
	saved, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(in.Fd()), saved) }()
	label := fmt.Sprintf("Value of %s: ", p.Name)
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, v.cmd.ErrOrStderr()}, label)
	read := terminal.ReadLine
	if p.Secret {
		read = func() (string, error) { return terminal.ReadPassword(label) }
	}
	value, err := read()
	if err != nil {
		return "", fmt.Errorf("no value was given for the parameter %q: %w", p.Name, context.Canceled)
	}
	return value, nil
}
