package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// listModules makes "go list" print the folder of each module that is linked in.
var listModules = []string{"go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"}

var noticeFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// notices gathers what the licences of those modules require a distribution to carry.
func notices(listing string) ([]byte, error) {
	var text []byte
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listing))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.IsDir() || !noticeFile.MatchString(entry.Name()) {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", module, entry.Name(), data)
		}
	}
	return text, nil
}
