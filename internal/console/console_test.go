package console_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/console"
)

func TestPipedAnswersAreTakenOneAtATime(t *testing.T) {
	in := strings.NewReader("y\nno\n YES\nfor the command")
	c := console.New(console.Options{Stdin: in, Stderr: io.Discard})
	for i, want := range []bool{true, false, true} {
		if err := c.Confirm(t.Context(), "Go on?"); (err == nil) != want {
			t.Errorf("answer %d: got %v", i, err)
		}
	}
	if rest, _ := io.ReadAll(c.Stdin); string(rest) != "for the command" {
		t.Errorf("the rest of the input is %q", rest)
	}
	if c.Confirm(t.Context(), "Go on?") == nil {
		t.Error("the end of the input counted as yes")
	}
}

func TestAnAnswerOutlastsACancelledQuestion(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	c := console.New(console.Options{Stdin: in, Stderr: io.Discard})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := c.Confirm(ctx, "Go on?"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	go func() { _, _ = io.WriteString(keyboard, "y\n") }()
	if err := c.Confirm(t.Context(), "Go on?"); err != nil {
		t.Error(err)
	}
}
