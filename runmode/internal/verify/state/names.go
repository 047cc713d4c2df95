package state

import (
	"maps"
	"regexp"
)

var words = regexp.MustCompile(`[^-.:]+`)

// Names learns which parts of objects' names are random. Its zero value has seen no run.
type Names struct {
	// stable has the words that every run has used.
	stable map[string]bool
}

// Add takes the names of one run.
func (n *Names) Add(names []string) {
	used := map[string]bool{}
	for _, name := range names {
		for _, word := range words.FindAllString(name, -1) {
			used[word] = true
		}
	}
	if n.stable == nil {
		n.stable = used
	}
	maps.DeleteFunc(n.stable, func(word string, _ bool) bool { return !used[word] })
}

// Stable returns a name with an asterisk for each word that not every run has used.
func (n *Names) Stable(name string) string {
	return words.ReplaceAllStringFunc(name, func(word string) string {
		if n.stable[word] {
			return word
		}
		return "*"
	})
}
