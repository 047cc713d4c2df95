package markdown

import "testing"

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"one\r\ntwo\n\nthree":          "one two<br>three",
		"a | b <script> *c* [d](e)":    `a \| b &lt;script&gt; \*c\* \[d](e)`,
		"# snake_case _loud_":          `\# snake_case \_loud_`,
		"use `<a|b>` or a stray ` too": "use `<a\\|b>` or a stray \\` too",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	if got, want := Code("a`b"), "`` a`b ``"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
