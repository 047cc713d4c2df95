package dotenv_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/operatorhost/operatorhost/internal/dotenv"
	"github.com/operatorhost/operatorhost/internal/testenv"
)

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	text := "\uFEFF# comment\n\nA=pa$$w#rd=x\nexport B = two words # note\nC=\"a\\n\\\"b\\\" # c\"\nD='line\n\\n'\nE=\nF= # none\nG=last"
	testenv.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
	got, err := dotenv.Read(path)
	want := map[string]string{"A": "pa$$w#rd=x", "B": "two words", "C": "a\n\"b\" # c", "D": "line\n\\n", "E": "", "F": "", "G": "last"}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}

	testenv.Must(t, os.WriteFile(path, []byte("A=1\nB=\"hunter2\n"), 0o600))
	_, err = dotenv.Read(path)
	testenv.ErrorContains(t, err, ".env:2")
	if strings.Contains(err.Error(), "hunter2") {
		t.Error("the error holds the value")
	}
}
