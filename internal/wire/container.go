package wire

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// dollars finds the one that a placeholder starts with, and any before it.
var dollars = regexp.MustCompile(`\$+\{apphost:`)

// ExpandInContainer is Expand for a container's argument or variable, in which a kubelet then looks for $(VAR).
// So resolve must double each $ that is to reach the program.
func ExpandInContainer(text string, resolve Resolver) (string, error) {
	// A lone $ before a placeholder would pair with what takes its place.
	text = dollars.ReplaceAllStringFunc(text, func(match string) string {
		return strings.Repeat("$", (strings.Count(match, "$")-1)%2) + match
	})
	return Expand(text, resolve)
}

// ExpandContainer applies ExpandInContainer to a container's command, arguments and variables, in place.
func ExpandContainer(c *corev1.Container, resolve Resolver) error {
	return EachText(c, func(text string) (string, error) { return ExpandInContainer(text, resolve) })
}

// EachText replaces each word of a container's command and arguments, and each variable's value. It stops at an error.
func EachText(c *corev1.Container, replace func(string) (string, error)) (err error) {
	for _, words := range [][]string{c.Command, c.Args} {
		for i := range words {
			if words[i], err = replace(words[i]); err != nil {
				return err
			}
		}
	}
	for i := range c.Env {
		if c.Env[i].Value, err = replace(c.Env[i].Value); err != nil {
			return err
		}
	}
	return nil
}
