// Package brief keeps a message short however many things it is about.
package brief

import (
	"fmt"
	"slices"
	"strings"
)

const shown = 3

// List names the first few of the distinct items, and counts the rest.
func List(items []string) string {
	var distinct []string
	for _, item := range items {
		if !slices.Contains(distinct, item) {
			distinct = append(distinct, item)
		}
	}
	if len(distinct) <= shown+1 {
		return strings.Join(distinct, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(distinct[:shown], ", "), len(distinct)-shown)
}
