package testenv

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// Output collects what a program prints, and may be read meanwhile.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Await waits until the output has text.
func (o *Output) Await(t testing.TB, text string) {
	t.Helper()
	o.AwaitCount(t, text, 1)
}

// AwaitCount waits until the output has text at least n times.
func (o *Output) AwaitCount(t testing.TB, text string, n int) {
	t.Helper()
	Eventually(t, fmt.Sprintf("%q to be printed %d time(s)", text, n), func() error {
		if all := o.String(); strings.Count(all, text) < n {
			return fmt.Errorf("the output is:\n%s", all)
		}
		return nil
	})
}

// Contains fails the test unless text has every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// ErrorContains fails the test unless err has every part in its text.
func ErrorContains(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	Contains(t, err.Error(), parts...)
}

// Must stops the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
