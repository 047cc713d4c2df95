package gobuild

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/module"
)

// MeterFields is the flag with which "go list -deps" gives what Expect reads.
// Without EmbedFiles, go list takes whatever depends on an embedded file to be stale.
const MeterFields = "-json=ImportPath,Dir,GoFiles,EmbedFiles,Stale"

// manyPackages tells a long compile from one after an edit.
const manyPackages = 20

// Meter turns the output of "go build -v" into a progress bar. It weighs each
// package by the size of its source, as they differ a thousandfold.
type Meter struct {
	// Show is given each new state of the bar, once Expect has been called.
	Show func(format string, args ...any)
	// long is called when the compile turns out to be a long one. It may be nil.
	long func()

	mu      sync.Mutex
	started time.Time
	pending map[string]int64
	// stale is the size of the packages that are not cached, and done that of those that have been begun.
	stale, done int64
	begun       int
	partial     string
	messages    strings.Builder
}

// Expect reads a list of the build's packages, and returns the share of their source that has yet to be compiled.
func (m *Meter) Expect(packages []byte) (share float64, err error) {
	pending := map[string]int64{}
	var all, stale int64
	for decoder := json.NewDecoder(bytes.NewReader(packages)); decoder.More(); {
		var pkg struct {
			ImportPath, Dir string
			GoFiles         []string
			Stale           bool
		}
		if err := decoder.Decode(&pkg); err != nil {
			return 0, fmt.Errorf("reading the list of packages to compile: %w", err)
		}
		size := int64(1)
		for _, name := range pkg.GoFiles {
			if info, err := os.Stat(filepath.Join(pkg.Dir, name)); err == nil {
				size += info.Size()
			}
		}
		all += size
		if pkg.Stale {
			pending[pkg.ImportPath] = size
			stale += size
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending, m.stale, m.started = pending, stale, time.Now()
	return float64(stale) / float64(max(all, 1)), nil
}

func (m *Meter) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.partial += string(p)
	for {
		line, rest, complete := strings.Cut(m.partial, "\n")
		if !complete {
			return len(p), nil
		}
		m.partial = rest
		m.read(line)
	}
}

func (m *Meter) read(line string) {
	if module.CheckImportPath(line) != nil {
		m.messages.WriteString(line + "\n")
		return
	}
	m.begun++
	if m.begun == manyPackages && m.long != nil {
		m.long()
	}
	if size, ok := m.pending[line]; ok {
		m.done += size
		m.Show("%s", m.bar(time.Since(m.started)))
	}
}

// String returns the output that names no package.
func (m *Meter) String() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.messages.String() + m.partial
}

func (m *Meter) bar(elapsed time.Duration) string {
	const width = 20
	percent := int(min(99, 100*m.done/m.stale))
	filled := percent * width / 100
	bar := fmt.Sprintf("[%s%s] %d%%", strings.Repeat("#", filled), strings.Repeat("-", width-filled), percent)
	if percent < 10 {
		return bar // too early to judge the pace
	}
	left := time.Duration(float64(elapsed) * float64(m.stale-m.done) / float64(m.done))
	return bar + ", " + Roughly(left) + " left"
}

// Roughly puts the time that a compile takes into words.
func Roughly(d time.Duration) string {
	switch {
	case d < 45*time.Second:
		return "under a minute"
	case d < 90*time.Second:
		return "about a minute"
	}
	return fmt.Sprintf("about %.0f minutes", d.Minutes())
}
