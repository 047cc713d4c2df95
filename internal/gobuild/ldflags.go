package gobuild

import (
	"regexp"
	"strings"
)

// goflag is one entry of GOFLAGS, which may be quoted as a whole.
var goflag = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// inheritedLDFlags returns the linker's flags from GOFLAGS, which a -ldflags on the command line would replace.
func (s Spec) inheritedLDFlags() []string {
	var last []string
	for _, entry := range goflag.FindAllString(s.getenv("GOFLAGS"), -1) {
		if len(entry) > 1 && strings.ContainsAny(entry[:1], `'"`) {
			entry = entry[1 : len(entry)-1]
		}
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimPrefix(value, "all=")
		// Flags for a narrower pattern of packages may be meant for another program.
		if strings.TrimLeft(name, "-") == "ldflags" && strings.HasPrefix(value, "-") {
			last = []string{value}
		}
	}
	return last
}
