package event

import (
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
	mu        sync.RWMutex
	added     map[string]bool
	spellings spellings
	escaped   []*escaped
	// reach is the most bytes that a spelling is taken to have.
	reach int
	// phrases stay as they are, whatever they hold.
	phrases []string
}

// maxGrowth is how many times longer than a secret its spelling may be, as when each character is an HTML entity.
const maxGrowth = 12

// Add masks a value from now on, in the spellings that logs commonly give it.
func (s *Secrets) Add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	trimmed := strings.TrimSpace(secret)
	if trimmed == "" || s.added[secret] {
		return
	}
	if s.added == nil {
		s.added = map[string]bool{}
	}
	s.added[secret] = true
	s.reach = max(s.reach, maxGrowth*len(secret))
	for _, value := range slices.Compact([]string{secret, trimmed}) {
		for _, core := range base64Cores(value) {
			s.spellings.add(core, true)
		}
		for _, spelling := range byteSpellings(value) {
			s.spellings.add(spelling, false)
		}
	}
	s.addText(secret)
	// Output is handled a line at a time. A very short line, such as a brace, gives nothing away.
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= minPiece && line != secret {
			s.addText(line)
		}
	}
}

func (s *Secrets) addText(text string) {
	s.spellings.add(text, false)
	if e := newEscaped(text); e != nil {
		s.escaped = append(s.escaped, e)
		return
	}
	// A text that is too long for a pattern still has its commonest escapes masked.
	quoted, _ := json.Marshal(text)
	for _, spelling := range []string{string(quoted), strconv.Quote(text), `"` + url.QueryEscape(text) + `"`} {
		s.spellings.add(spelling[1:len(spelling)-1], false)
	}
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
	if phrase != "" {
		s.phrases = append(s.phrases, phrase)
	}
}

// Mask replaces every secret in text.
func (s *Secrets) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	found := s.find(text)
	if len(found) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, secret := range found {
		masked.WriteString(text[done:secret.start])
		masked.WriteString(Mask)
		done = secret.end
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// Clip masks text and then shortens it to about limit bytes. The other way round could leave a part of a secret.
func (s *Secrets) Clip(text string, limit int) string {
	text = s.Mask(text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// find returns where text has secrets, in order. Those that overlap are joined, which leaves nothing of either.
func (s *Secrets) find(text string) []span {
	if len(s.added) == 0 {
		return nil
	}
	found := s.spellings.find(text, nil)
	for _, e := range s.escaped {
		found = e.find(text, found)
	}
	if len(found) == 0 {
		return nil
	}
	// Masking a text twice must leave the first masks whole.
	kept := appendOccurrences(nil, text, Mask)
	for _, phrase := range s.phrases {
		kept = appendOccurrences(kept, text, phrase)
	}
	byStart := func(a, b span) int { return a.start - b.start }
	slices.SortFunc(found, byStart)
	slices.SortFunc(kept, byStart)
	var joined []span
	keptUntil := 0
	for _, secret := range found {
		for ; len(kept) > 0 && kept[0].start <= secret.start; kept = kept[1:] {
			keptUntil = max(keptUntil, kept[0].end)
		}
		switch last := len(joined) - 1; {
		case secret.end <= keptUntil:
		case last >= 0 && secret.start < joined[last].end:
			joined[last].end = max(joined[last].end, secret.end)
		default:
			joined = append(joined, secret)
		}
	}
	return joined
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
// Unless the text is complete, it returns 0 if more must come before that can be told.
func (s *Secrets) cut(text []byte, limit int, complete bool) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !complete && len(text) < limit+s.reach {
		return 0
	}
	from, to := max(limit-s.reach, 0), min(limit+s.reach, len(text))
	for _, secret := range s.find(string(text[from:to])) {
		if from+secret.start < limit && limit < from+secret.end {
			return from + secret.end
		}
	}
	return limit
}
