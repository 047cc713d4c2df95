package chart

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	// digestKey has a digest of the chart's keys. Where the values hold another, they come from another version of the chart.
	digestKey    = "valuesDigest"
	defaultsPath = "files/defaults.json"
)

// valueDefault is an entry of the file from which templates take the values that --reuse-values has dropped.
type valueDefault struct {
	Path    path `json:"path"`
	Default any  `json:"default"`
	// Removable says that a user may have set it to null, which Helm turns into a missing key.
	Removable bool `json:"removable,omitempty"`
}

func (s *section) defaults(p path) (all []valueDefault) {
	if s.schema != nil {
		return []valueDefault{{Path: p, Default: s.value, Removable: slices.Contains(s.schema.Type, "null") && !s.schema.isImplied}}
	}
	for _, c := range s.children {
		all = append(all, c.defaults(p.to(c.key))...)
	}
	return all
}

// seal declares the digest of the keys, and returns the file of the defaults. No value can be declared after it.
func (v *chartValues) seal(others []valueDefault) ([]byte, error) {
	defaults := slices.Concat(v.values.defaults(nil), others)
	keys := sha256.New()
	var lines []string
	for _, d := range defaults {
		fmt.Fprintln(keys, d.Path.flag())
		line, err := json.Marshal(d)
		if err != nil {
			return nil, fmt.Errorf("the default of %s: %w", d.Path.flag(), err)
		}
		lines = append(lines, string(line))
	}
	digest := fmt.Sprintf("keys-%.4x", keys.Sum(nil))
	v.declare(path{digestKey}, digest, aText, "Do not set this. By it the chart knows values that --reuse-values took from another version.")
	return fmt.Appendf(nil, "[\n%s\n]\n", strings.Join(lines, ",\n")), nil
}

// digest is that of the root of sealed values.
func (s *section) digest() string { return fmt.Sprint(s.byKey[digestKey].value) }
