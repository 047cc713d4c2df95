package launch

import (
	"slices"
	"testing"
)

func TestWindowsGetsTheVariableThatItReadsFirst(t *testing.T) {
	if got := tempVariables("windows"); !slices.Contains(got, "TMP") {
		t.Errorf("got %v", got)
	}
}
