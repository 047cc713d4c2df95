//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sample is one run, or the medians of several.
type sample struct {
	seconds float64
	// megabytes is the peak.
	megabytes float64
}

// side makes one run, and times only what it passes to timed.
type side func() (sample, error)

// alternate runs the sides in turn, so that a busy moment hits them alike. The first round warms the caches and is dropped.
func (b *bench) alternate(sides ...side) ([]sample, error) {
	seconds, megabytes := make([][]float64, len(sides)), make([][]float64, len(sides))
	for round := range b.runs + 1 {
		for i, run := range sides {
			s, err := run()
			if err != nil {
				return nil, err
			}
			if round > 0 {
				seconds[i], megabytes[i] = append(seconds[i], s.seconds), append(megabytes[i], s.megabytes)
			}
		}
	}
	var medians []sample
	for i := range sides {
		medians = append(medians, sample{median(seconds[i]), median(megabytes[i])})
	}
	return medians, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// timed also samples the memory of the processes that descend from this one, less those that were there before.
func timed(do func() error) (sample, error) {
	before := descendants(os.Getpid())
	done, peak := make(chan struct{}), make(chan float64)
	go func() {
		highest := 0.0
		for {
			fresh := slices.DeleteFunc(descendants(os.Getpid()), func(pid int) bool { return slices.Contains(before, pid) })
			highest = max(highest, resident(fresh...))
			select {
			case <-done:
				peak <- highest
				return
			case <-time.After(40 * time.Millisecond):
			}
		}
	}()
	started := time.Now()
	err := do()
	seconds := time.Since(started).Seconds()
	close(done)
	return sample{seconds, <-peak}, err
}

func descendants(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			pids = append(append(pids, child), descendants(child)...)
		}
	}
	return pids
}

// resident sums the processes' resident sets, in megabytes.
func resident(pids ...int) (megabytes float64) {
	for _, pid := range pids {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
		var size, pages int
		_, _ = fmt.Sscan(string(text), &size, &pages)
		megabytes += float64(pages*os.Getpagesize()) / 1e6
	}
	return megabytes
}

// named returns the descendants of this process that run one of the programs.
func named(programs ...string) []int {
	return slices.DeleteFunc(descendants(os.Getpid()), func(pid int) bool {
		path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		return !slices.Contains(programs, filepath.Base(path))
	})
}
