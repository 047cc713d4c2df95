package gobuild

import (
	"fmt"
	"testing"
	"time"
)

func TestMeterCountsOnlyWhatIsNotCached(t *testing.T) {
	var shown string
	m := &Meter{Show: func(format string, args ...any) { shown = fmt.Sprintf(format, args...) }}
	share, err := m.Expect([]byte(`{"ImportPath":"cached"} {"ImportPath":"too"} {"ImportPath":"a","Stale":true} {"ImportPath":"b","Stale":true}`))
	if err != nil || share != 0.5 {
		t.Fatalf("the share to compile is %v: %v", share, err)
	}
	fmt.Fprint(m, "a\nmain.go:1: bro")
	fmt.Fprint(m, "ken\n")
	if got, want := m.bar(3*time.Minute), "[##########----------] 50%, about 3 minutes left"; got != want || shown == "" {
		t.Errorf("got %q after showing %q, want %q", got, shown, want)
	}
	if got := m.String(); got != "main.go:1: broken\n" {
		t.Errorf("the compiler's message is %q", got)
	}
}
