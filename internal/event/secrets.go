package event

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Secrets masks secret values in free text. Its zero value knows none.
type Secrets struct {
	mu sync.RWMutex
	// forms are the spellings of all secrets, the longest first.
	forms []string
	// phrases stay as they are, whatever they hold.
	phrases  []string
	replacer *strings.Replacer
}

// Add masks a value from now on, in the spellings that logs commonly give it.
func (s *Secrets) Add(secret string) {
	if strings.TrimSpace(secret) == "" {
		return
	}
	quoted, _ := json.Marshal(secret)
	forms := []string{
		secret, string(quoted[1 : len(quoted)-1]), strings.Trim(strconv.Quote(secret), `"`),
		url.QueryEscape(secret), url.PathEscape(secret),
		base64.StdEncoding.EncodeToString([]byte(secret)), base64.RawURLEncoding.EncodeToString([]byte(secret)),
	}
	// Output is handled a line at a time. A very short line, such as a brace, gives nothing away.
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= 4 {
			forms = append(forms, line)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forms = slices.DeleteFunc(append(s.forms, forms...), func(form string) bool { return form == "" })
	// The longest first, so that one secret inside another leaves nothing of either.
	slices.SortFunc(s.forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.forms = slices.Compact(s.forms)
	s.rebuild()
}

// namePhrases are the ways in which our own messages name a resource or an environment.
var namePhrases = []string{
	"operator %q", "Operator %q", "resource %q", "environment %q", "Environment %q", "waiting for %q", "starts after %q",
	`"apphost restart %s"`,
}

// AddName keeps a name readable where a message uses it as a name. A password such as "postgres"
// would otherwise break the advice about a container of that name, and so give itself away.
func (s *Secrets) AddName(name string) {
	for _, phrase := range namePhrases {
		s.Keep(fmt.Sprintf(phrase, name))
	}
}

// Keep leaves a text of our own, such as a command for the user to paste, whole wherever it appears.
func (s *Secrets) Keep(phrase string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phrases = append(s.phrases, phrase)
	s.rebuild()
}

func (s *Secrets) rebuild() {
	if len(s.forms) == 0 {
		return
	}
	// Masking a text twice must leave the first masks whole.
	pairs := []string{Mask, Mask}
	for _, phrase := range s.phrases {
		pairs = append(pairs, phrase, phrase)
	}
	for _, form := range s.forms {
		pairs = append(pairs, form, Mask)
	}
	s.replacer = strings.NewReplacer(pairs...)
}

// Mask replaces every secret in text.
func (s *Secrets) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.replacer == nil {
		return text
	}
	return s.replacer.Replace(text)
}

// MaskError is Mask for an error's text. The result still unwraps to err.
func (s *Secrets) MaskError(err error) error {
	if err == nil || s.Mask(err.Error()) == err.Error() {
		return err
	}
	return maskedError{text: s.Mask(err.Error()), cause: err}
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

// cut returns a place near limit at which text can be cut without splitting a secret.
// It returns 0 if more text must come before that can be told.
func (s *Secrets) cut(text []byte, limit int) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	longest := 0
	if len(s.forms) > 0 {
		longest = len(s.forms[0])
	}
	if len(text) < limit+longest {
		return 0
	}
	for _, form := range s.forms {
		// Whatever is found in this window lies across the limit.
		from := max(limit-len(form)+1, 0)
		i := strings.Index(string(text[from:limit+len(form)-1]), form)
		if i >= 0 {
			return from + i + len(form)
		}
	}
	return limit
}
