package folder

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// The marker is a stored format. Lines that a release does not know are ignored.
const (
	markerName = ".apphost-output"
	notice     = "# apphost %s wrote the files that are listed here, and changes no others."
	formatLine = "format: 1"
	// filesKey lists what was written. pendingKey lists what an interrupted publish may or may not have written.
	filesKey, pendingKey = "file:", "pending:"
)

// writer is a command that keeps a folder. Each has a marker of its own, so neither removes the other's files.
type writer struct {
	command, marker string
	// alwaysLists says that a file which the marker does not list is never the command's.
	alwaysLists bool
}

var (
	byPublish = writer{command: "publish", marker: markerName}
	byRelease = writer{command: "release", marker: ".apphost-release", alwaysLists: true}
)

// entry is a file that publish wrote, with a digest of what it wrote.
type entry struct {
	name, digest string
	pending      bool
}

// marker is what a folder's marker file says.
type marker struct {
	knownFormat bool
	entries     []entry
}

// digest ignores line ends, as git may change them at checkout.
func digest(data []byte) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
}

func parseMarker(text []byte) marker {
	var m marker
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		m.knownFormat = m.knownFormat || line == formatLine
		parts := strings.SplitN(line, " ", 3)
		if len(parts) == 3 && (parts[0] == filesKey || parts[0] == pendingKey) && mayBeOutput(parts[2]) {
			m.entries = append(m.entries, entry{name: parts[2], digest: parts[1], pending: parts[0] == pendingKey})
		}
	}
	return m
}

// mayBeOutput keeps an edited marker from naming a file outside the folder, or one of git's.
func mayBeOutput(name string) bool {
	return fs.ValidPath(name) && !strings.Contains(name, `\`) && !slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// listsFiles is false for a folder from a release that kept no list, until a publish has gone through.
func (m marker) listsFiles() bool {
	return slices.ContainsFunc(m.entries, func(e entry) bool { return !e.pending })
}

func (w writer) markerText(entries []entry) []byte {
	text := fmt.Appendf(nil, notice+"\n%s\n", w.command, formatLine)
	for _, e := range entries {
		key := filesKey
		if e.pending {
			key = pendingKey
		}
		text = fmt.Appendf(text, "%s %s %s\n", key, e.digest, e.name)
	}
	return text
}
