// Package console is how a command talks to its user: progress, results, questions and the exit code.
package console

import (
	"context"
	"io"
	"maps"

	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/process"
	"github.com/operatorhost/operatorhost/internal/progress"
)

// Console is the user's end of one command.
type Console struct {
	Progress *progress.Reporter
	// Stdout is for results. Stdin and Stderr are for a command that the user gives.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Confirm asks the user, unless --yes was given. It returns an error for anything but yes, and when ctx ends.
	Confirm func(ctx context.Context, question string) error
	// CanAsk reports whether somebody is at a terminal to answer, and has not answered with --yes.
	CanAsk func() bool
	// HostFlags are those with which a command that is printed for the user finds this AppHost.
	HostFlags []string
	// Value finds a parameter's value, by a prompt if need be, and has Progress conceal it if it is secret.
	Value func(ctx context.Context, p *model.Parameter, useDefault bool) (string, error)
}

// Options are the streams, and the answers that the command line has already given.
type Options struct {
	Progress       *progress.Reporter
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Yes answers every confirmation.
	Yes bool
	// Parameters are values by name, which come before any other source.
	Parameters map[string]string
	// DotEnv is the path of a .env file, which need not exist.
	DotEnv string
}

// New returns a Console that asks its questions on Stderr and reads the answers from Stdin.
func New(o Options) *Console {
	user := newPrompter(o.Stdin, o.Stderr, o.Progress)
	c := &Console{Progress: o.Progress, Stdin: o.Stdin, Stdout: o.Stdout, Stderr: o.Stderr, Confirm: user.confirm}
	c.CanAsk = func() bool { return !o.Yes && user.terminal != nil && process.MayRead(user.terminal) }
	if o.Yes {
		c.Confirm = func(context.Context, string) error { return nil }
	}
	values := &parameterValues{user: user, progress: o.Progress, dotEnv: o.DotEnv, known: map[string]string{}}
	maps.Copy(values.known, o.Parameters)
	c.Value = values.get
	return c
}
