package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// releaseWhenIdle gives memory back after each burst of work, which Go would take minutes to do. It never returns.
func releaseWhenIdle() {
	const quiet, worthIt = 2 << 20, 16 << 20 // bytes allocated: in a second, and since the last release

	// The parent trades memory for a quick start by raising GOGC.
	debug.SetGCPercent(100)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var before, released uint64
	for range time.Tick(time.Second) {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-before < quiet && now-released > worthIt {
			debug.FreeOSMemory()
			released = now
		}
		before = now
	}
}
