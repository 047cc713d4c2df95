package progress

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Conceal keeps a value out of all that is printed from now on, in the spellings that logs commonly give it.
func (r *Reporter) Conceal(secret string) {
	if r == nil || strings.TrimSpace(secret) == "" {
		return
	}
	quoted, _ := json.Marshal(secret)
	forms := []string{
		secret, string(quoted[1 : len(quoted)-1]), strings.Trim(strconv.Quote(secret), `"`), url.QueryEscape(secret), url.PathEscape(secret),
		base64.StdEncoding.EncodeToString([]byte(secret)), base64.RawURLEncoding.EncodeToString([]byte(secret)),
	}
	// Output is handled a line at a time. A very short line, such as a brace, gives nothing away.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= 4 {
			forms = append(forms, line)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets = slices.DeleteFunc(append(r.secrets, forms...), func(form string) bool { return form == "" })
	// The longest first, so that one secret inside another leaves nothing of either.
	slices.SortFunc(r.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	r.secrets = slices.Compact(r.secrets)
	var pairs []string
	for _, form := range r.secrets {
		pairs = append(pairs, form, Mask)
	}
	r.redactor.Store(strings.NewReplacer(pairs...))
}

// Redact masks every concealed value in text.
func (r *Reporter) Redact(text string) string {
	if r == nil || r.redactor.Load() == nil {
		return text
	}
	return r.redactor.Load().Replace(text)
}

// RedactError is Redact for an error's text. The result still unwraps to err.
func (r *Reporter) RedactError(err error) error {
	if err == nil || r.Redact(err.Error()) == err.Error() {
		return err
	}
	return redacted{text: r.Redact(err.Error()), cause: err}
}

type redacted struct {
	text  string
	cause error
}

func (e redacted) Error() string { return e.text }
func (e redacted) Unwrap() error { return e.cause }
