package embedded

import (
	"fmt"
	"testing"
	"time"

	"github.com/operatorhost/operatorhost/internal/progress"
)

func TestMeterCountsOnlyWhatIsNotCached(t *testing.T) {
	m, err := newMeter([]byte(`{"ImportPath":"cached"} {"ImportPath":"a","Stale":true} {"ImportPath":"b","Stale":true}`))
	if err != nil {
		t.Fatal(err)
	}
	m.step = progress.New(t.Output()).Step("Building")
	fmt.Fprint(m, "a\nmain.go:1: bro")
	fmt.Fprint(m, "ken\n")
	if got, want := m.bar(3*time.Minute), "[##########----------] 50%, about 3 minutes left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := m.messages.String(); got != "main.go:1: broken\n" {
		t.Errorf("the compiler's message is %q", got)
	}
}
