package main

import (
	"os"
	"strings"
	"testing"
)

func TestFindsWhatOneSystemLacks(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"go.mod":  "module example.test/kill\n\ngo 1.26\n",
		"kill.go": "package kill\n\nimport \"syscall\"\n\nfunc Kill() error { return syscall.Kill(1, 0) }\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if problems, err := check("darwin/arm64"); err != nil || len(problems) > 0 {
		t.Errorf("macOS: got %v, %v", problems, err)
	}
	if problems, err := check("windows/amd64"); err != nil || len(problems) != 1 || !strings.Contains(problems[0], "undefined: syscall.Kill") {
		t.Errorf("Windows: got %v, %v", problems, err)
	}
}
