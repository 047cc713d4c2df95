//go:build !linux

package process

// DescendantPrograms returns none, since only Linux shows them without another program.
func DescendantPrograms() []string { return nil }
