package makefile

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

func TestRecipe(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"variables":           {"A ?= x\nA ?= y\nB := $(A)/b\nB += c\nt:\n\t@echo ${B} $@\n", "echo x/b c t"},
		"from Windows":        {"\ufeffA = x\r\nt:\r\n\techo \\\r\n\t\t$(A)\r\n", "echo x"},
		"a target's variable": {"A = x\nt: A = y\nt:\n\techo $(A)\n", "echo y"},
		"a target by name":    {"N = t\n$(N): ; echo $(abspath $(CURDIR)/a)\n", "echo ./a"},
		"a shell":             {"t:\n\techo $(shell ls $(CURDIR))\n", "echo " + Unknown},
		"circular":            {"A = $(A)\nt:\n\techo $(A)\n", "echo " + Unknown},
	} {
		if got := Parse([]byte(c.text)).Recipe("t"); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestIncludesAreFollowedOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a [project]")
	if err := os.MkdirAll(filepath.Join(dir, "make"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"Makefile":  "DIR = make\n-include absent.mk $(DIR)/*.mk\nall: build | $(DIR)\n",
		"make/a.mk": "include make/a.mk\nbuild:\n\tgo build\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	f := Read(dir)
	got := [][]string{f.Targets(), f.Prerequisites("all"), f.Recipe("build")}
	if want := [][]string{{"all", "build"}, {"build", "make"}, {"go build"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandsOfAConditionalLine(t *testing.T) {
	line := Parse([]byte("ifdef X\nD = a b\nendif\nt:\n\t(cd \"$(D)\" && go build -o='x;y') | cat\n")).Recipe("t")[0]
	want := [][]string{{"cd", "a b"}, {"go", "build", "-o=x;y"}, {"cat"}}
	if got := Commands(line); !reflect.DeepEqual(got, want) || IsCertain(line) {
		t.Errorf("got %q from %q", got, line)
	}
}
