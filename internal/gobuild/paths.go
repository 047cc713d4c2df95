package gobuild

import (
	"os"
	"path/filepath"
	"regexp"
)

// position is how the compiler starts a message, or an indented line that continues one.
var position = regexp.MustCompile(`(?m)^(\s*)((?:[A-Za-z]:)?[^\s:#][^\n:]*\.go)(:\d+)`)

// relativeToUser rewrites the paths in the output of a go command that ran in dir, so that a terminal or an editor can open them.
func relativeToUser(output, dir string) string {
	here, err := os.Getwd()
	if err != nil {
		return output
	}
	return position.ReplaceAllStringFunc(output, func(match string) string {
		parts := position.FindStringSubmatch(match)
		path := parts[2]
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		relative, err := filepath.Rel(here, path)
		if err != nil || !exists(path) {
			return match
		}
		// From far away, the whole path is the shorter one.
		if len(path) < len(relative) {
			relative = path
		}
		return parts[1] + relative + parts[3]
	})
}
