package console_test

import (
	"context"
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/model"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestAPromptEndsWithItsContextAndRestoresTheTerminal(t *testing.T) {
	keyboard, terminal := testenv.Terminal(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var screen testenv.Output
	c := console.New(console.Options{Stdin: terminal, Stderr: &screen})
	failed := make(chan error, 1)
	go func() {
		_, err := c.Value(ctx, &model.Parameter{Name: "token", Secret: true}, true)
		failed <- err
	}()
	screen.Await(t, "Value of token: ")
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	settings, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
	if err != nil || settings.Lflag&unix.ECHO == 0 {
		t.Errorf("the terminal is still raw: %v", err)
	}

	_, err = keyboard.WriteString("north\r")
	testenv.Must(t, err)
	if value, err := c.Value(t.Context(), &model.Parameter{Name: "region"}, true); value != "north" {
		t.Errorf("the next answer is %q, %v", value, err)
	}
}
