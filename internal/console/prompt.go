package console

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/operatorhost/operatorhost/internal/progress"
)

// prompter asks the user questions, one at a time.
type prompter struct {
	out      io.Writer
	progress *progress.Reporter
	// terminal is nil unless the input is one.
	terminal *os.File

	mu    sync.Mutex
	input input
}

func newPrompter(in io.Reader, out io.Writer, reporter *progress.Reporter) *prompter {
	p := &prompter{out: out, progress: reporter, input: input{from: in}}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

func (p *prompter) confirm(ctx context.Context, question string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A run asks while it builds, and the spinner would write over the question.
	defer p.progress.Pause()()
	out := progress.Interruptible(ctx, p.out)
	fmt.Fprintf(out, "%s [y/N] ", question)
	line, err := bufio.NewReader(p.input.until(ctx)).ReadString('\n')
	if err != nil {
		fmt.Fprintln(out)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if answer := strings.ToLower(strings.TrimSpace(line)); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed: answer y, or pass --yes")
	}
	return nil
}

// ask reads a line from the terminal.
func (p *prompter) ask(ctx context.Context, label string, secret bool) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.progress.Pause()()
	// In raw mode Ctrl-C arrives as input, so the terminal is always put back.
	saved, err := term.MakeRaw(int(p.terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(p.terminal.Fd()), saved) }()
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{p.input.until(ctx), p.out}, label)
	read := editor.ReadLine
	if secret {
		read = func() (string, error) { return editor.ReadPassword(label) }
	}
	value, err := read()
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), context.Canceled)
	}
	return value, nil
}
