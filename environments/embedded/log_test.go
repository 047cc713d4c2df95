package embedded

import (
	"slices"
	"strings"
	"testing"
)

func TestAStackTraceDoesNotPushOutTheCause(t *testing.T) {
	var log lastLines
	text := strings.Repeat("earlier\n", 100) + strings.Repeat("x", 9000) + "\npanic: the cause\n\ngoroutine 1 [running]:\n" +
		strings.Repeat("main.main()\n", 100)
	for piece := range slices.Chunk([]byte(text), 7) {
		_, _ = log.Write(piece)
	}
	want := append(slices.Repeat([]string{"earlier"}, keptLines-2), strings.Repeat("x", maxLineLength), "panic: the cause")
	if !slices.Equal(log.lines, want) {
		t.Errorf("got %q", log.lines)
	}
}
