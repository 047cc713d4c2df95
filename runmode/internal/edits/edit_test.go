package edits

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnEditWritesOnlyWhatTheUserChanged(t *testing.T) {
	const shown = "apiVersion: a.test/v1\nkind: W\nmetadata: {name: w}\nspec: {size: 1, colour: red, token: '[redacted]', list: [a, '[redacted]']}\n"
	with := func(from, to string) string { return strings.Replace(shown, from, to, 1) }
	for _, c := range []struct{ edited, present, want string }{
		{"\ufeff# a comment\r\n" + shown, shown, "{}"},
		{with("size: 1", "size: 9007199254740993"), shown, `{"spec":{"size":9007199254740993}}`},
		{with("size: 1, ", ""), with("red,", "blue,"), `{"spec":{"size":null}}`},
		{with("size: 1", "size: 2"), with("size: 1", "size: 3"), "changed the same field"},
		{with("[a,", "[b,"), shown, "in place of a secret"},
		{with("name: w", "name: other"), shown, "cannot change the object's name"},
		{with("kind: W", "kind: Secret"), shown, "cannot change the object's kind"},
		{shown + "status: {ready: true}\n", shown, "cannot change the object's status"},
		{shown + "---\n" + shown, shown, "holds 2 objects"},
		{"", shown, "holds 0 objects"},
		{shown + "  stray: [", shown, "the YAML:"},
	} {
		patch, err := Edit{Shown: shown, Edited: c.edited, Present: c.present}.patch()
		if got := fmt.Sprint(string(patch), " ", err); !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s, want %s", c.edited, got, c.want)
		}
	}
}
