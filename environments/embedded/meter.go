package embedded

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/operatorhost/operatorhost/internal/progress"
)

// Measured on an x86-64 cloud machine.
const (
	coldCompile = 11 * time.Minute // of processor time, with nothing cached
	linkTime    = 20 * time.Second
)

// meter turns the output of "go build -v" into a progress bar. It weighs each
// package by the size of its source, as they differ a thousandfold.
type meter struct {
	step    *progress.Step
	started time.Time
	pending map[string]int64
	// all is every package, stale those that are not cached, and done those that have been begun.
	all, stale, done int64
	partial          string
	// messages are the lines that name no package.
	messages strings.Builder
}

// newMeter reads the output of "go list -json".
func newMeter(packages []byte) (*meter, error) {
	m := &meter{pending: map[string]int64{}, started: time.Now()}
	for decoder := json.NewDecoder(bytes.NewReader(packages)); decoder.More(); {
		var pkg struct {
			ImportPath, Dir string
			GoFiles         []string
			Stale           bool
		}
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("reading the list of the control plane's packages: %w", err)
		}
		size := int64(1)
		for _, name := range pkg.GoFiles {
			if info, err := os.Stat(filepath.Join(pkg.Dir, name)); err == nil {
				size += info.Size()
			}
		}
		m.all += size
		if pkg.Stale {
			m.pending[pkg.ImportPath] = size
			m.stale += size
		}
	}
	return m, nil
}

func (m *meter) estimate(cores int) time.Duration {
	// Chains of imports keep further cores from helping.
	return scale(coldCompile, m.stale, m.all)/time.Duration(min(cores, 8)) + linkTime
}

func (m *meter) Write(p []byte) (int, error) {
	m.partial += string(p)
	for {
		line, rest, complete := strings.Cut(m.partial, "\n")
		if !complete {
			return len(p), nil
		}
		m.partial = rest
		if size, ok := m.pending[line]; ok {
			m.done += size
			m.step.Detail("%s", m.bar(time.Since(m.started)))
		} else {
			m.messages.WriteString(line + "\n")
		}
	}
}

func (m *meter) bar(elapsed time.Duration) string {
	const width = 20
	percent := int(min(99, 100*m.done/m.stale))
	filled := percent * width / 100
	bar := fmt.Sprintf("[%s%s] %d%%", strings.Repeat("#", filled), strings.Repeat("-", width-filled), percent)
	if percent < 10 {
		return bar // too early to judge the pace
	}
	return bar + ", " + roughly(scale(elapsed, m.stale-m.done, m.done)+linkTime) + " left"
}

func scale(d time.Duration, numerator, denominator int64) time.Duration {
	return time.Duration(float64(d) * float64(numerator) / float64(denominator))
}

func roughly(d time.Duration) string {
	switch {
	case d < 45*time.Second:
		return "under a minute"
	case d < 90*time.Second:
		return "about a minute"
	}
	return fmt.Sprintf("about %.0f minutes", d.Minutes())
}
