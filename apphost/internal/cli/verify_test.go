package cli

import (
	"io"
	"testing"

	"github.com/operatorhost/operatorhost/internal/console"
	"github.com/operatorhost/operatorhost/internal/progress"
)

func TestAReplayCommandHoldsNoSecret(t *testing.T) {
	user := &console.Console{Progress: progress.New(io.Discard)}
	user.Progress.Conceal("it's-a-secret")
	cmd := verifyCommand(Host{})
	if err := cmd.ParseFlags([]string{"--param", "token=it's-a-secret"}); err != nil {
		t.Fatal(err)
	}
	if got, want := replayCommand(cmd, user, "restart"), "apphost verify '--param=token=[redacted]' --case restart"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
